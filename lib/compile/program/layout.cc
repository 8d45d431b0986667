#include "compile/program/layout.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace graft::compile {
namespace {

Layout::Digits Zip(const Sizes& sizes, const Sizes& strides) {
  Layout::Digits digits;
  for (size_t i = 0; i < sizes.size(); ++i) digits.push_back({sizes[i], strides[i]});
  return digits;
}

Sizes DigitsOf(int64_t position, const Layout::Digits& radix) {
  Sizes values(radix.size());
  for (size_t i = radix.size(); i-- > 0;) {
    values[i] = i == 0 ? position : position % radix[i].size;
    position /= radix[i].size;
  }
  return values;
}

// How many steps of `step` take the lowest digit that it moves once round. 0 if none do.
int64_t StepsPerRound(const Sizes& step, const Layout::Digits& radix) {
  for (size_t i = radix.size(); i-- > 1;) {
    if (step[i] != 0) return radix[i].size % step[i] == 0 ? radix[i].size / step[i] : 0;
  }
  return 0;
}

}  // namespace

int64_t Product(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies<>());
}

Sizes RowMajorStrides(const Sizes& sizes) {
  Sizes strides(sizes.size(), 1);
  for (size_t i = sizes.size(); i-- > 1;) strides[i - 1] = strides[i] * sizes[i];
  return strides;
}

Layout::Layout(const Digits& digits, int64_t offset) : offset_(offset) {
  for (const Digit& digit : digits) {
    if (digit.size == 1) continue;
    if (!digits_.empty() && digits_.back().stride == digit.size * digit.stride) {
      digits_.back() = {digits_.back().size * digit.size, digit.stride};
    } else {
      digits_.push_back(digit);
    }
  }
}

Layout::Layout(const Sizes& sizes, const Sizes& strides, int64_t offset)
    : Layout(Zip(sizes, strides), offset) {}

int64_t Layout::count() const {
  int64_t count = 1;
  for (const Digit& digit : digits_) count *= digit.size;
  return count;
}

int64_t Layout::At(int64_t position) const {
  int64_t offset = offset_;
  for (size_t i = digits_.size(); i-- > 0;) {
    offset += position % digits_[i].size * digits_[i].stride;
    position /= digits_[i].size;
  }
  return offset;
}

bool Layout::MayRepeat() const {
  Digits sorted = digits_;
  std::ranges::sort(sorted, {}, [](const Digit& digit) { return std::abs(digit.stride); });
  int64_t reach = 0;
  for (const Digit& digit : sorted) {
    if (std::abs(digit.stride) <= reach) return true;
    reach += (digit.size - 1) * std::abs(digit.stride);
  }
  return false;
}

// `next` is linear in its digits, so the composition is a layout if stepping through this one never
// carries between them. A digit that takes one of next's round a whole number of times is split
// there first; the rest is to bound each of next's digits from both sides.
std::optional<Layout> Layout::Then(const Layout& next) const {
  const Digits& radix = next.digits_;
  Sizes lowest = DigitsOf(offset_, radix);
  Sizes highest = lowest;
  Digits pending = digits_;
  Digits composed;
  while (!pending.empty()) {
    Digit digit = pending.back();
    pending.pop_back();
    const Sizes step = DigitsOf(std::abs(digit.stride), radix);
    if (const int64_t turn = StepsPerRound(step, radix);
        turn > 1 && digit.size > turn && digit.size % turn == 0) {
      pending.push_back({digit.size / turn, digit.stride * turn});
      digit.size = turn;
    }
    const int64_t sign = digit.stride < 0 ? -1 : 1;
    int64_t stride = 0;
    for (size_t i = 0; i < radix.size(); ++i) {
      (sign < 0 ? lowest : highest)[i] += sign * step[i] * (digit.size - 1);
      if (lowest[i] < 0 || highest[i] >= radix[i].size) return std::nullopt;
      stride += sign * step[i] * radix[i].stride;
    }
    composed.insert(composed.begin(), {digit.size, stride});
  }
  return Layout(composed, next.At(offset_));
}

std::optional<Layout> Layout::Inverse() const {
  if (offset_ != 0) return std::nullopt;
  Digits inverse;
  for (int64_t stride = 1; inverse.size() < digits_.size(); stride *= inverse.front().size) {
    const auto* found = std::ranges::find(digits_, stride, &Digit::stride);
    if (found == digits_.end()) return std::nullopt;
    int64_t place = 1;
    for (const auto* lower = found + 1; lower != digits_.end(); ++lower) place *= lower->size;
    inverse.insert(inverse.begin(), {found->size, place});
  }
  return Layout(inverse);
}

std::optional<std::vector<Layout>> Layout::Split(const Sizes& sizes) const {
  std::vector<Layout> axes(sizes.size());
  Digits pending = digits_;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    Digits own;
    for (int64_t left = sizes[axis]; left > 1; left /= own.front().size) {
      Digit& digit = pending.back();
      const int64_t size = std::min(left, digit.size);
      if (left % size != 0 || digit.size % size != 0) return std::nullopt;
      own.insert(own.begin(), {size, digit.stride});
      digit = {digit.size / size, digit.stride * size};
      if (digit.size == 1) pending.pop_back();
    }
    axes[axis] = Layout(own);
  }
  return axes;
}

void Layout::ForEachRun(absl::FunctionRef<void(int64_t position, int64_t offset)> visit) const {
  const int64_t run = innermost().size;
  const int64_t end = count();
  const int num_outer = static_cast<int>(digits_.size()) - 1;
  Sizes values(digits_.size());
  int64_t offset = offset_;
  for (int64_t position = 0; position < end; position += run) {
    visit(position, offset);
    for (int i = num_outer - 1; i >= 0; --i) {
      offset += digits_[i].stride;
      if (++values[i] < digits_[i].size) break;
      offset -= digits_[i].size * digits_[i].stride;
      values[i] = 0;
    }
  }
}

bool Nest::Admit(const Layout& layout) {
  Nest refined = *this;
  int64_t period = layout.count();
  for (const Layout::Digit& digit : layout.digits()) {
    period /= digit.size;
    if (!refined.Cut(period)) return false;
  }
  *this = refined;
  return true;
}

bool Nest::Cut(int64_t period) {
  auto* below = std::ranges::lower_bound(cuts_, period, std::greater<>());
  if (*below == period) return true;
  if (period % *below != 0 || *(below - 1) % period != 0) return false;
  cuts_.insert(below, period);
  return true;
}

Sizes Nest::sizes() const {
  Sizes sizes;
  for (size_t i = 1; i < cuts_.size(); ++i) sizes.push_back(cuts_[i - 1] / cuts_[i]);
  return sizes;
}

}  // namespace graft::compile
