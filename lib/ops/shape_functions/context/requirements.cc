// The members of ShapeContext that check operands, and learn from them where that is sound.
#include <algorithm>

#include "graft/ir/limits.h"
#include "graft/ops/shape_context.h"
#include "ops/shape_functions/context/algebra.h"
#include "ops/shape_functions/context/node_inference.h"

namespace graft {
namespace {

// The interned shape that `dims`, which has no rank, was read from.
Shape Identity(const Dims& dims, internal::SymbolPool& pool) {
  return pool.Resolve(pool.Intern(dims.stored(), /*has_rank=*/false));
}

}  // namespace

bool ShapeContext::MayLearn() { return ok() && inference_.surroundings.AlwaysRuns(node_); }

Dim ShapeContext::Equate(Dim a, Dim b) {
  internal::SymbolPool& pool = inference_.pool;
  a = pool.Resolve(a);
  b = pool.Resolve(b);
  if (a == b || !Require(!ProvablyDifferent(a, b), "sizes ", a, " and ", b, " must be equal")) {
    return a;
  }
  if (MayLearn()) pool.LearnEqual(a, b);
  return pool.Resolve(internal::Precedes(b, a) ? b : a);
}

Dims ShapeContext::Unify(const Dims& a, const Dims& b) {
  if (a == b) return a;
  if (!a.has_rank() && !b.has_rank()) {
    internal::SymbolPool& pool = inference_.pool;
    const Shape x = Identity(a, pool);
    const Shape y = Identity(b, pool);
    if (x.has_rank() || y.has_rank()) return Unify(x, y);
    if (MayLearn()) pool.LearnShape(x, y);
    return x != Shape() ? x : y;
  }
  if (!a.has_rank()) return Unify(WithRank(a, b.rank()), b);
  if (!b.has_rank()) return Unify(a, WithRank(b, a.rank()));
  Dims unified = a;
  if (Require(a.rank() == b.rank(), "shapes ", a, " and ", b, " must be equal")) {
    for (int axis = 0; axis < a.rank(); ++axis) unified.Set(axis, Unify(a[axis], b[axis]));
  }
  return unified;
}

Dims ShapeContext::WithRank(const Dims& shape, int rank) {
  if (shape.rank() == rank) return shape;
  if (!Require(!shape.has_rank() && rank >= 0 && rank <= kMaxRank, "shape ", shape,
               " must have rank ", rank)) {
    return Dims::OfRank(rank);
  }
  internal::SymbolPool& pool = inference_.pool;
  const Shape unranked = Identity(shape, pool);
  if (unranked.has_rank()) return WithRank(unranked, rank);
  // The sizes are unknown for the reason that the rank was.
  const internal::Origin origin = unranked == Shape()
                                      ? internal::Origin{&node_}
                                      : internal::LastAtom(unranked.list().dims[0]).origin;
  const Shape ranked =
      pool.NameBlanks(Intern(Dims::OfRank(rank)), internal::SymbolKind::kSize, origin);
  if (unranked != Shape() && MayLearn()) pool.LearnShape(unranked, ranked);
  return ranked;
}

Dims ShapeContext::WithRankAtLeast(const Dims& shape, int rank) {
  if (!shape.has_rank() || shape.rank() >= rank) return shape;
  Fail("shape ", shape, " must have a rank of at least ", rank);
  return Dims::OfRank(rank);
}

Dim ShapeContext::Broadcast(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_constant() && b.is_constant()) Fail("sizes ", a, " and ", b, " cannot be broadcast");
  return internal::BroadcastOf(a, b);
}

Dims ShapeContext::Broadcast(const Dims& a, const Dims& b) {
  if (b.rank() == 0 || a == b) return a;
  if (a.rank() == 0) return b;
  if (!a.has_rank() || !b.has_rank()) return {};
  Dims result = a.rank() >= b.rank() ? a : b;
  for (int axis = -std::min(a.rank(), b.rank()); axis < 0; ++axis) {
    result.Set(axis, Broadcast(a[axis], b[axis]));
  }
  return result;
}

Dim ShapeContext::DivideExactly(Dim dividend, Dim divisor) {
  const Dim quotient = internal::Quotient(dividend, divisor);
  const bool leaves_remainder =
      quotient.is_blank() && dividend.is_constant() && divisor.is_constant();
  Require(divisor != 0 && !leaves_remainder, dividend, " is not a multiple of ", divisor);
  return quotient;
}

Dim ShapeContext::AsSize(Dim value) {
  if (value.is_symbolic()) {
    if (!value.polynomial().is_size && MayLearn()) internal::SymbolPool::LearnIsSize(value);
    return value;
  }
  return Require(value.value_or(0) >= 0, "size ", value, " is negative") ? value : Dim();
}

int ShapeContext::Axis(int64_t axis, int rank) {
  if (rank < 0 ||
      !Require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank)) {
    return 0;
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace graft
