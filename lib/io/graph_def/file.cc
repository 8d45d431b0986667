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

absl::Status Replace(const std::filesystem::path& target, std::optional<mode_t> permissions,
                     std::span<const std::string_view> pieces) {
  std::filesystem::path temporary;
  int file = -1;
  for (int attempt = 0; file < 0; ++attempt) {
    temporary = target.parent_path() / Cat(".graft-", getpid(), "-", attempt, ".tmp");
    file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                permissions.value_or(0666));
    if (file < 0 && errno != EEXIST) return LastError();
  }
  if (permissions) fchmod(file, *permissions);  // The umask applies to new files only.
  absl::Status status = WriteAndClose(file, pieces);
  if (status.ok() && std::rename(temporary.c_str(), target.c_str()) != 0) status = LastError();
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

absl::Status Write(const std::string& path, std::span<const std::string_view> pieces) {
  struct stat info{};
  const bool exists = stat(path.c_str(), &info) == 0;
  const std::optional<std::filesystem::path> target = FollowLinks(path);
  if (!target || (exists && !S_ISREG(info.st_mode))) {
    const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    return file < 0 ? LastError() : WriteAndClose(file, pieces);
  }
  if (!exists) return Replace(*target, std::nullopt, pieces);
  if (access(path.c_str(), W_OK) != 0) return LastError();
  return Replace(*target, info.st_mode & 0777, pieces);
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
  return Described(Write(path, pieces), "write", path);
}

}  // namespace graft
