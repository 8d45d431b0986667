#include "ops/shape_functions/context/pattern.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "graft/ops/shape_registry.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace internal {

std::string_view PatternReader::TakeWord() {
  const size_t start = at_;
  while (at_ < text_.size() && (absl::ascii_isalnum(text_[at_]) || text_[at_] == '_')) ++at_;
  return text_.substr(start, at_ - start);
}

bool PatternReader::ReadItem(PatternItem& item) {
  if (Take("?")) return true;
  item.is_lookup = Take("$");
  const std::string_view word = TakeWord();
  if (!item.is_lookup && !word.empty() && absl::ascii_isdigit(word[0])) {
    return absl::SimpleAtoi(ToAbsl(word), &item.constant);
  }
  if (word != "_") item.name = word;
  item.is_run = Take("...");
  return item.is_lookup ? !item.name.empty() : !word.empty() || item.is_run;
}

bool PatternReader::ReadShape(ShapePattern& shape) {
  shape.items.clear();
  shape.is_output = in_outputs_;
  shape.is_variable = !in_outputs_ && Take("&");
  if (!Take("[")) {
    PatternItem& whole = shape.items.emplace_back();
    if (!ReadItem(whole) || whole.constant >= 0) return false;
    whole.is_run = true;
    return true;
  }
  if (Take("]")) return true;
  do {
    if (!ReadItem(shape.items.emplace_back())) return false;
  } while (Take(","));
  // An input with two runs could be matched in several ways.
  return Take("]") &&
         (in_outputs_ || std::ranges::count(shape.items, true, &PatternItem::is_run) < 2);
}

bool PatternReader::Next(ShapePattern& shape) {
  if (!in_outputs_ && Take("->")) in_outputs_ = is_first_ = true;
  if (!ok_ || (Take("") && at_ == text_.size())) return false;
  ok_ = (std::exchange(is_first_, false) || Take(",")) && ReadShape(shape);
  return ok_;
}

}  // namespace internal

absl::Status CheckShapePattern(std::string_view pattern) {
  internal::PatternReader reader(pattern);
  for (internal::ShapePattern shape; reader.Next(shape);) {
  }
  if (reader.ok()) return absl::OkStatus();
  return InvalidArgument("shape pattern \"", pattern, "\" is malformed at column ",
                         reader.column());
}

}  // namespace graft
