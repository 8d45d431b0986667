#include "compile/helpers/linked_code.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <iterator>

#include "graft/support/status.h"
#include "gtest/gtest.h"
#include "helpers/scratch_folder.h"

namespace graft::test {
namespace {

class GuardedBuffer {
 public:
  explicit GuardedBuffer(int64_t size) : storage_(size + (2 * kAlignment), kFill) {
    const auto address = reinterpret_cast<uintptr_t>(storage_.data());
    bytes_ = std::span(storage_).subspan(-address % kAlignment, size);
  }
  GuardedBuffer(const GuardedBuffer&) = delete;
  ~GuardedBuffer() {
    const std::byte* end = bytes_.data() + bytes_.size();
    EXPECT_EQ(std::count(end, end + kAlignment, kFill), kAlignment) << "a write past a buffer";
  }

  std::span<std::byte> bytes() const { return bytes_; }
  Tensor Contents(const Tensor& like) const {
    const auto* text = reinterpret_cast<const char*>(bytes_.data());
    return Tensor::FromBytes(like.dtype(), like.sizes(), std::string(text, bytes_.size())).value();
  }

 private:
  static constexpr int kAlignment = 64;
  static constexpr std::byte kFill{0xFF};

  std::vector<std::byte> storage_;
  std::span<std::byte> bytes_;
};

}  // namespace

Finished RunProgram(const std::string& folder, const std::vector<std::string>& words) {
  const std::string log = folder + "/output.log";
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const int file = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (chdir(folder.c_str()) == 0 && dup2(file, STDOUT_FILENO) >= 0 &&
        dup2(file, STDERR_FILENO) >= 0) {
      execvp(argv[0], argv.data());
    }
    _exit(127);
  }
  int status = 0;
  const bool has_exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
  std::ifstream output(log);
  return {has_exited ? WEXITSTATUS(status) : -1, {std::istreambuf_iterator<char>(output), {}}};
}

absl::StatusOr<LinkedCode> LinkedCode::Link(std::string_view object, const std::string& entry_point,
                                            int64_t scratch_bytes) {
  const ScratchFolder folder;
  folder.Write("code.o", object);
  const Finished linked =
      RunProgram(folder.path(), {GRAFT_TEST_CC, "-shared", "-nostdlib", "-Wl,--no-undefined",
                                 "code.o", "-o", "code.so", "-lm", "-lc"});
  if (linked.exit_status != 0) return InvalidArgument("cannot link: ", linked.output);
  void* library = dlopen((folder / "code.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return InvalidArgument(dlerror());
  LinkedCode code;
  code.library_.reset(library, dlclose);
  code.function_ = reinterpret_cast<decltype(function_)>(dlsym(library, entry_point.c_str()));
  code.scratch_bytes_ = scratch_bytes;
  if (code.function_ == nullptr) return NotFound("the object lacks ", entry_point);
  return code;
}

int LinkedCode::Call(std::vector<Tensor>& arguments, std::vector<Tensor>& results) const {
  std::deque<GuardedBuffer> buffers;
  std::vector<void*> pointers;
  for (const std::vector<Tensor>* tensors : {&arguments, &results}) {
    for (const Tensor& tensor : *tensors) {
      buffers.emplace_back(tensor.num_elements() * ElementSize(tensor.dtype()));
      if (tensors == &arguments) tensor.ExpandInto(buffers.back().bytes());
      pointers.push_back(buffers.back().bytes().data());
    }
  }
  const GuardedBuffer scratch(scratch_bytes_);
  const int code =
      function_(pointers.data(), pointers.data() + arguments.size(), scratch.bytes().data());
  auto buffer = buffers.begin();
  for (std::vector<Tensor>* tensors : {&arguments, &results}) {
    for (Tensor& tensor : *tensors) tensor = (buffer++)->Contents(tensor);
  }
  return code;
}

}  // namespace graft::test
