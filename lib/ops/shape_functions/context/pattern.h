// Reading the shape patterns that graft/ops/shape_registry.h describes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"

namespace graft::internal {

// One size, or with `is_run` any number of them. With no name and no constant it is unconstrained.
struct PatternItem {
  std::string_view name = {};
  int64_t constant = -1;
  bool is_run = false;
  bool is_lookup = false;  // `name` is that of an attribute or input.
};

struct ShapePattern {
  absl::InlinedVector<PatternItem, 6> items;
  bool is_variable = false;
  bool is_output = false;
};

// Gives a pattern's shapes one by one, without allocating.
class PatternReader {
 public:
  explicit PatternReader(std::string_view text) : text_(text) {}

  // False at the end, or at a mistake.
  bool Next(ShapePattern& shape);
  bool ok() const { return ok_; }
  size_t column() const { return at_ + 1; }

 private:
  [[gnu::always_inline]] bool Take(std::string_view token) {
    while (at_ < text_.size() && text_[at_] == ' ') ++at_;
    if (text_.size() - at_ < token.size() ||
        !std::equal(token.begin(), token.end(), text_.begin() + at_, std::equal_to()))
      return false;
    at_ += token.size();
    return true;
  }
  std::string_view TakeWord();
  bool ReadItem(PatternItem& item);
  bool ReadShape(ShapePattern& shape);

  std::string_view text_;
  size_t at_ = 0;
  bool is_first_ = true;
  bool in_outputs_ = false;
  bool ok_ = true;
};

}  // namespace graft::internal
