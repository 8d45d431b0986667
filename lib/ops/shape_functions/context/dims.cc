#include "graft/ops/dims.h"

#include <algorithm>

#include "graft/ir/limits.h"
#include "graft/support/text.h"

namespace graft {

Dims Dims::Of(std::span<const int64_t> constants) {
  Dims dims = Scalar();
  for (const int64_t constant : constants) dims.dims_.push_back(constant);
  return dims;
}

Dims Dims::OfRank(Dim rank, Dim each) {
  const int64_t count = rank.value_or(-1);
  if (count < 0 || count > kMaxRank) return {};
  Dims dims = Scalar();
  dims.dims_.assign(count, each);
  return dims;
}

std::optional<Sizes> Dims::constants() const {
  if (!has_rank_) return std::nullopt;
  Sizes values;
  for (const Dim dim : dims_) {
    if (!dim.is_constant()) return std::nullopt;
    values.push_back(dim.value());
  }
  return values;
}

void Dims::Set(int64_t index, Dim dim) {
  if (!has_rank_) dims_.clear();  // It is no longer the shape that it was.
  if (index < 0) index += rank();
  if (index >= 0 && index < rank()) dims_[index] = dim;
}

void Dims::Append(const Dims& more) {
  if (has_rank_ && more.has_rank_) {
    const int count = more.rank();  // `more` may be this.
    for (int i = 0; i < count; ++i) dims_.push_back(more[i]);
  } else {
    *this = {};
  }
}

Dims Dims::Slice(int64_t begin, int64_t end) const {
  if (!has_rank_) return {};
  const auto position = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + rank() : index, 0, rank());
  };
  begin = position(begin);
  return Dims(dims().subspan(begin, std::max(begin, position(end)) - begin));
}

Dims Dims::With(int64_t index, Dim dim) const {
  Dims copy = *this;
  copy.Set(index, dim);
  return copy;
}

Dims Dims::Without(int64_t index) const {
  if (!has_rank_) return {};
  if (index < 0) index += rank();
  Dims copy = *this;
  if (index >= 0 && index < rank()) copy.dims_.erase(copy.dims_.begin() + index);
  return copy;
}

Dims Dims::Inserting(int64_t index, Dim dim) const {
  if (!has_rank_) return {};
  if (index < 0) index += rank() + 1;
  Dims copy = *this;
  if (index >= 0 && index <= rank()) copy.dims_.insert(copy.dims_.begin() + index, dim);
  return copy;
}

Dim Product(const Dims& dims) {
  Dim product = dims.has_rank() ? 1 : Dim();
  // Constants first: they cost no interning.
  for (const Dim dim : dims) product = dim.is_constant() ? product * dim : product;
  for (const Dim dim : dims) product = dim.is_constant() ? product : product * dim;
  return product;
}

Dim Sum(const Dims& dims) {
  Dim sum = dims.has_rank() ? 0 : Dim();
  for (const Dim dim : dims) sum = sum + dim;
  return sum;
}

std::string ToString(const Dims& dims) {
  return dims.has_rank() ? Cat('[', Join(dims), ']') : "[*]";
}

}  // namespace graft
