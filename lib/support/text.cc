#include "graft/support/text.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace graft {
namespace internal {

void AppendNumber(std::string& out, int64_t value) { absl::StrAppend(&out, value); }
void AppendNumber(std::string& out, uint64_t value) { absl::StrAppend(&out, value); }
void AppendNumber(std::string& out, double value) { absl::StrAppend(&out, value); }

}  // namespace internal
namespace {

// Past this, comparing names would cost more than a hint is worth.
constexpr size_t kLongestComparedName = 512;

// Levenshtein's distance ignoring case, or more than `bound` as soon as that is certain.
size_t EditDistance(std::string_view a, std::string_view b, size_t bound) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > bound) return bound + 1;
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(b[j - 1]);
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (differs ? 1 : 0)});
      diagonal = row[j];
      row[j] = best;
    }
    if (*std::min_element(row.begin(), row.end()) > bound) return bound + 1;
  }
  return row.back();
}

bool AddsScope(std::string_view longer, std::string_view name) {
  return longer.size() > name.size() && longer.ends_with(name) &&
         longer[longer.size() - name.size() - 1] == '/';
}

}  // namespace

std::string DidYouMean(std::string_view wanted, std::span<const std::string_view> candidates) {
  if (wanted.size() > kLongestComparedName) return "";
  std::string_view nearest;
  size_t distance_to_beat = std::clamp<size_t>((wanted.size() + 1) / 3, 1, 4) + 1;
  for (const std::string_view candidate : candidates) {
    const size_t distance = AddsScope(candidate, wanted) || AddsScope(wanted, candidate)
                                ? 1
                                : EditDistance(wanted, candidate, distance_to_beat - 1);
    if (distance >= distance_to_beat) continue;
    nearest = candidate;
    distance_to_beat = distance;
    if (distance == 0) break;
  }
  return nearest.empty() ? "" : Cat("; did you mean '", nearest, "'?");
}

}  // namespace graft
