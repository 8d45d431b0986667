// Ops that make a tensor from a few scalars.
#include <cmath>

#include "ops/evaluator/kernels.h"
#include "ops/geometry/axes.h"

namespace graft::evaluator {
namespace {

// Like TensorFlow's kernels, this takes a vector of one for a scalar.
absl::Status RequireOneValue(const Call& call, size_t index) {
  return call.input(index).rank() == 1 ? call.RequireSizes(index, Sizes{1})
                                       : call.RequireRank(index, 0);
}

absl::Status Fill(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, call.Vector(0));
  GRAFT_RETURN_IF_ERROR(RequireOneValue(call, 1));
  return call.Repeat(call.input(1), sizes);
}

absl::Status ZerosLike(Call& call) {
  return call.Repeat(Zero(call.input(0).dtype()), call.input(0).sizes());
}

absl::Status OnesLike(Call& call) {
  return call.Generate<Real>(call.input(0).sizes(), [](int64_t) { return 1.0; }, Uniform::kYes);
}

template <typename T>
absl::Status CheckRange(const Call& call) {
  for (size_t i = 0; i < 3; ++i) GRAFT_RETURN_IF_ERROR(RequireOneValue(call, i));
  const T start = Read<T>(call.input(0), 0);
  const T limit = Read<T>(call.input(1), 0);
  const T delta = Read<T>(call.input(2), 0);
  if (delta > 0 ? start <= limit : delta < 0 && start >= limit) return absl::OkStatus();
  return InvalidArgument("steps of ", static_cast<Real>(delta), " do not lead from ",
                         static_cast<Real>(start), " to ", static_cast<Real>(limit));
}

absl::Status IntegerRange(Call& call) {
  GRAFT_RETURN_IF_ERROR(CheckRange<Integer>(call));
  const auto start = Read<Integer>(call.input(0), 0);
  const auto delta = Read<Integer>(call.input(2), 0);
  const Integer distance = Read<Integer>(call.input(1), 0) - start;
  const Sizes sizes = {Saturate((distance + delta + (delta > 0 ? -1 : 1)) / delta)};
  return call.Generate<Integer>(sizes, [&](int64_t i) { return start + (delta * i); });
}

// Each step rounds to the element type, since that decides the length.
absl::Status RealRange(Call& call) {
  GRAFT_RETURN_IF_ERROR(CheckRange<Real>(call));
  const auto round = [type = call.input(0).dtype()](Real x) { return RoundTo(type, x); };
  const Real start = call.input(0).GetReal(0);
  const Real delta = call.input(2).GetReal(0);
  const Real count = std::ceil(round(round(call.input(1).GetReal(0) - start) / delta));
  if (!(count <= static_cast<Real>(kMaxElements))) return InvalidArgument("the range has no end");
  return call.Generate<Real>(Sizes{static_cast<int64_t>(count)}, [&](int64_t i) {
    return start + round(round(static_cast<Real>(i)) * delta);
  });
}

absl::Status LinSpace(Call& call) {
  for (size_t i = 0; i < 3; ++i) GRAFT_RETURN_IF_ERROR(call.RequireRank(i, 0));
  const Real start = call.input(0).GetReal(0);
  const Real stop = call.input(1).GetReal(0);
  const int64_t count = call.input(2).GetInteger(0);
  if (count <= 0) return InvalidArgument("it needs at least one point, not ", count);
  const auto round = [type = call.input(0).dtype()](Real x) { return RoundTo(type, x); };
  return call.Generate<Real>(Sizes{count}, [&](int64_t i) {
    if (i == 0 || i == count - 1) return i == 0 ? start : stop;
    const Real step = round(round(stop - start) / static_cast<Real>(count - 1));
    return start + round(step * static_cast<Real>(i));
  });
}

absl::Status OneHot(Call& call) {
  const Tensor& indices = call.input(0);
  for (size_t i = 1; i < 4; ++i) GRAFT_RETURN_IF_ERROR(call.RequireRank(i, 0));
  const int64_t given = call.attr("axis").integer();
  if (given < -1) return InvalidArgument("axis ", given, " is below -1");
  GRAFT_ASSIGN_OR_RETURN(const int axis, geometry::NormalizeAxis(given, indices.rank() + 1));
  Sizes sizes = ToSizes(indices.sizes());
  sizes.insert(sizes.begin() + axis, call.input(1).GetInteger(0));
  return call.Assemble(sizes, call.inputs().subspan(2), [&](Assembly& out) {
    const AroundAxis around(sizes, axis);
    out.Fill(call.input(3));
    for (int64_t line = 0; line < indices.num_elements(); ++line) {
      const int64_t hot = indices.GetInteger(line);
      if (hot >= 0 && hot < around.size) out.Copy(call.input(2), 0, around.Offset(line, hot));
    }
  });
}

}  // namespace

Kernel GeneratorKernel(Op op) {
  switch (op) {
    case Op::kFill:
      return Fill;
    case Op::kZerosLike:
      return ZerosLike;
    case Op::kOnesLike:
      return OnesLike;
    case Op::kRange:
      return ByType<RealRange, IntegerRange>;
    case Op::kLinSpace:
      return LinSpace;
    case Op::kOneHot:
      return OneHot;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
