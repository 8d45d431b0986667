// The one place that bridges std::string_view and absl::string_view, which Debian's Abseil keeps
// as distinct types.
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"

namespace graft {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

struct TextHash {
  [[gnu::flatten]] size_t operator()(std::string_view text) const {
    return absl::HashOf(ToAbsl(text));
  }
};

// Keyed by views: the text must outlive the container.
template <typename Value>
using TextMap = absl::flat_hash_map<std::string_view, Value, TextHash>;
using TextSet = absl::flat_hash_set<std::string_view, TextHash>;

}  // namespace graft
