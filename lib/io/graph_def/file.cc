#include "graft/io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <list>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "graft/support/status.h"

namespace graft {
namespace {

constexpr size_t kMinMappedBytes = size_t{64} << 10;  // Below this, reading is the faster.
constexpr int kMaxLinks = 40;

absl::Status LastError() { return absl::ErrnoToStatus(errno, ""); }

// Abseil words an errno as ": No such file or directory".
absl::Status Described(const absl::Status& status, std::string_view action, std::string_view path) {
  if (status.ok()) return status;
  return {status.code(), Cat("cannot ", action, " ", path, std::string(status.message()))};
}

absl::StatusOr<SharedBytes> Map(int file, size_t size) {
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (start == MAP_FAILED) return LastError();
  return SharedBytes{{static_cast<const char*>(start), size},
                     {start, [size](void* mapping) { munmap(mapping, size); }},
                     true};
}

absl::StatusOr<SharedBytes> ReadToEnd(int file, size_t expected_size) {
  std::string contents(expected_size + 1, '\0');
  size_t size = 0;
  while (true) {
    if (size == kMaxStreamBytes) return LimitExceeded(": more than 2 GiB must be a regular file");
    if (size == contents.size()) {
      contents.resize(std::clamp<size_t>(2 * size, kMinMappedBytes, kMaxStreamBytes));
    }
    const ssize_t count = read(file, contents.data() + size, contents.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return LastError();
    if (count > 0) size += count;
    if (count > 0 && size == expected_size) break;  // It had room for more, so this is the end.
  }
  contents.resize(size);
  return SharedBytes::Own(std::move(contents));
}

absl::StatusOr<SharedBytes> Read(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return LastError();
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info{};
  if (fstat(file, &info) != 0) return LastError();
  const size_t size = S_ISREG(info.st_mode) ? info.st_size : 0;
  return size >= kMinMappedBytes ? Map(file, size) : ReadToEnd(file, size);
}

std::span<iovec> Skip(std::span<iovec> parts, size_t size) {
  for (; !parts.empty() && parts[0].iov_len <= size; parts = parts.subspan(1)) {
    size -= parts[0].iov_len;
  }
  if (!parts.empty())
    parts[0] = {static_cast<char*>(parts[0].iov_base) + size, parts[0].iov_len - size};
  return parts;
}

absl::Status WriteAndClose(int file, std::span<const std::string_view> pieces) {
  absl::Cleanup closer = [file] { close(file); };
  std::vector<iovec> parts;
  parts.reserve(pieces.size());
  for (const std::string_view piece : pieces) {
    parts.push_back({const_cast<char*>(piece.data()), piece.size()});
  }
  for (std::span<iovec> rest = parts; !rest.empty();) {
    const ssize_t count = writev(file, rest.data(), std::min<ssize_t>(std::ssize(rest), IOV_MAX));
    if (count < 0 && errno != EINTR) return LastError();
    if (count >= 0) rest = Skip(rest, count);
  }
  std::move(closer).Cancel();
  return close(file) == 0 ? absl::OkStatus() : LastError();
}

// The file that `path` leads to, which need not exist yet. Nothing for an open descriptor: its
// holder would not see a file that was renamed into place.
std::optional<std::filesystem::path> FollowLinks(std::filesystem::path path) {
  for (int links = 0; links < kMaxLinks; ++links) {
    if (path.native().starts_with("/dev/fd/") || path.native().starts_with("/proc/")) break;
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
  return std::nullopt;
}

// One file on its way to its path. Of the three steps, each is harder to take back than the last,
// so several files take each step together. A temporary file that is not renamed is removed.
class PendingFile {
 public:
  PendingFile(const std::string& path, std::span<const std::string_view> pieces)
      : path_(path), pieces_(pieces) {}
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  const std::string& path() const { return path_; }

  absl::Status WriteTemporary() {
    struct stat info{};
    const bool exists = stat(path_.c_str(), &info) == 0;
    // A name that no file can have would otherwise fail only when it is renamed to.
    if (!exists && (errno != ENOENT || path_.empty())) return LastError();
    if (exists && !S_ISREG(info.st_mode)) return absl::OkStatus();
    target_ = FollowLinks(path_);
    if (!target_) return absl::OkStatus();
    if (exists && access(path_.c_str(), W_OK) != 0) return LastError();

    const mode_t permissions = exists ? info.st_mode & 0777 : 0666;
    GRAFT_ASSIGN_OR_RETURN(const int file, CreateTemporary(target_->parent_path(), permissions));
    if (exists) fchmod(file, permissions);  // The umask applies to new files only.
    return WriteAndClose(file, pieces_);
  }

  absl::Status WriteIfStream() {
    if (target_) return absl::OkStatus();
    const int file = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    return file < 0 ? LastError() : WriteAndClose(file, pieces_);
  }

  absl::Status RenameTemporary() {
    if (target_ && std::rename(temporary_.c_str(), target_->c_str()) != 0) return LastError();
    temporary_.clear();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<int> CreateTemporary(const std::filesystem::path& folder, mode_t permissions) {
    for (int attempt = 0;; ++attempt) {
      std::filesystem::path name = folder / Cat(".graft-", getpid(), "-", attempt, ".tmp");
      const int file = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
      if (file >= 0) {
        temporary_ = std::move(name);
        return file;
      }
      if (errno != EEXIST) return LastError();
    }
  }

  const std::string& path_;
  std::span<const std::string_view> pieces_;
  std::optional<std::filesystem::path> target_;  // None for a stream, which is written directly.
  std::filesystem::path temporary_;
};

absl::Status WriteTogether(std::list<PendingFile> files) {
  for (const auto step :
       {&PendingFile::WriteTemporary, &PendingFile::WriteIfStream, &PendingFile::RenameTemporary}) {
    for (PendingFile& file : files) {
      GRAFT_RETURN_IF_ERROR(Described((file.*step)(), "write", file.path()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

SharedBytes SharedBytes::Own(std::string contents) {
  auto owner = std::make_shared<const std::string>(std::move(contents));
  return {*owner, owner};
}

void SharedBytes::Release(std::string_view part) const {
  if (!is_mapped) return;
  const size_t into_page = reinterpret_cast<uintptr_t>(part.data()) % getpagesize();
  madvise(const_cast<char*>(part.data() - into_page), part.size() + into_page, MADV_DONTNEED);
}

absl::StatusOr<SharedBytes> ReadFile(const std::string& path) {
  absl::StatusOr<SharedBytes> contents = Read(path);
  if (!contents.ok()) return Described(contents.status(), "read", path);
  return contents;
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view bytes) {
  return WriteFileAtomically(path, std::span(&bytes, 1));
}

absl::Status WriteFileAtomically(const std::string& path,
                                 std::span<const std::string_view> pieces) {
  std::list<PendingFile> pending;
  pending.emplace_back(path, pieces);
  return WriteTogether(std::move(pending));
}

absl::Status WriteFilesTogether(std::span<const FileContents> files) {
  std::list<PendingFile> pending;
  for (const FileContents& file : files) pending.emplace_back(file.path, std::span(&file.bytes, 1));
  return WriteTogether(std::move(pending));
}

}  // namespace graft
