// Reads the checkpoints that TensorFlow has written since version 0.12.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/tensor.h"

namespace graft {

// A value: copies share the index and the mapped files. May be read from several threads.
class Checkpoint {
 public:
  // `path` is the prefix of the checkpoint's files, one of those files, or a folder that holds one
  // checkpoint. Reads and verifies the index, and maps the data without reading it.
  static absl::StatusOr<Checkpoint> Open(const std::string& path);

  std::vector<std::string> Names() const;  // In order.
  bool Contains(std::string_view name) const;

  // Verifies the tensor's checksum, and so is linear in its size. Numbers that were saved in one
  // piece are a view of the mapped file, which the tensor keeps alive. `slice` picks a part, as
  // RestoreV2 spells it: "10 4 0,5:-" is the first five rows of a 10 by 4 matrix.
  absl::StatusOr<Tensor> Read(std::string_view name, std::string_view slice = {}) const;

 private:
  class Bundle;

  explicit Checkpoint(std::shared_ptr<const Bundle> bundle) : bundle_(std::move(bundle)) {}

  std::shared_ptr<const Bundle> bundle_;
};

}  // namespace graft
