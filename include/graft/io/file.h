// Reading and writing whole files. Errors name the path.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace graft {

// What is read from a pipe or a device, which cannot be mapped and may never end.
inline constexpr int64_t kMaxStreamBytes = int64_t{1} << 31;

// Bytes that stay valid while any copy of `owner` lives.
struct SharedBytes {
  static SharedBytes Own(std::string contents);

  SharedBytes Narrowed(std::string_view part) const { return {part, owner, is_mapped}; }
  // Stops `part` of a mapped file from counting as this process's memory. It stays readable.
  void Release(std::string_view part) const;

  std::string_view bytes;
  std::shared_ptr<const void> owner;
  bool is_mapped = false;  // Set by ReadFile().
};

// Maps a file, so that parts which nobody reads cost neither time nor memory. The file may be
// replaced or removed while it is mapped, but must not be changed in place. Small files and pipes
// are read instead.
absl::StatusOr<SharedBytes> ReadFile(const std::string& path);

// Writes a temporary file beside `path` and renames it, so a failure or a kill leaves the old file
// whole. The old file's permissions stay, and a symbolic link is followed. A pipe, a device or an
// open descriptor such as /dev/stdout is written directly.
absl::Status WriteFileAtomically(const std::string& path, std::string_view bytes);
absl::Status WriteFileAtomically(const std::string& path, std::span<const std::string_view> pieces);

struct FileContents {
  std::string path;
  std::string_view bytes;
};

// The same for files that belong together: none is renamed until all are written, so a failure to
// write one leaves every old file. Only a kill or a refused rename can come between two renames.
absl::Status WriteFilesTogether(std::span<const FileContents> files);

}  // namespace graft
