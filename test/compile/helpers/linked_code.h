// Runs an object file in this process, by way of the system's linker.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/tensor.h"

namespace graft::test {

struct Finished {
  int exit_status = 0;  // -1 after a signal.
  std::string output;   // Both streams.
};

// Runs a program in `folder`, with no shell in between.
Finished RunProgram(const std::string& folder, const std::vector<std::string>& words);

class LinkedCode {
 public:
  // Fails if the object needs anything but libc and libm.
  static absl::StatusOr<LinkedCode> Link(std::string_view object, const std::string& entry_point,
                                         int64_t scratch_bytes);

  // `results` give their types and sizes. Both lists are left with what the buffers hold after the
  // call. Results and scratch start as NaN, and a write just past a buffer fails the test.
  int Call(std::vector<Tensor>& arguments, std::vector<Tensor>& results) const;

 private:
  std::shared_ptr<void> library_;
  int (*function_)(const void* const*, void* const*, void*) = nullptr;
  int64_t scratch_bytes_ = 0;
};

}  // namespace graft::test
