#include "compile/lower/site.h"

#include <algorithm>

#include "graft/ir/traversal.h"
#include "ops/geometry/axes.h"

namespace graft::compile::lowering {
namespace {

// A constant of a few bytes may stand for any number of elements.
constexpr int64_t kMaxIntegers = int64_t{1} << 24;
// Small enough that the product of two sizes cannot overflow.
constexpr int64_t kMaxSize = INT32_MAX;

const Tensor* AsScalarInteger(const Datum& datum) {
  const auto* tensor = std::get_if<Tensor>(&datum);
  return tensor != nullptr && tensor->rank() == 0 && IsInteger(tensor->dtype()) ? tensor : nullptr;
}

// Peels constant terms off a scalar. Wide ones stay in the base, so that the offset cannot
// overflow.
std::optional<Affine> Decompose(Output scalar, Site::Lookup lookup) {
  int64_t offset = 0;
  while (true) {
    scalar = SkipIdentities(scalar);
    const Datum& datum = lookup(scalar);
    if (const Tensor* tensor = AsScalarInteger(datum))
      return Affine{.offset = tensor->GetInteger(0)};
    const auto* value = std::get_if<Value>(&datum);
    if (value == nullptr) return std::nullopt;
    const Node& node = *scalar.node;
    const bool adds = node.op() == Op::kAdd || node.op() == Op::kAddV2;
    const int side = adds && AsScalarInteger(lookup(node.input(0))) != nullptr ? 0 : 1;
    const Tensor* term =
        adds || node.op() == Op::kSub ? AsScalarInteger(lookup(node.input(side))) : nullptr;
    if (term == nullptr || term->GetInteger(0) > kMaxSize || term->GetInteger(0) < -kMaxSize ||
        !std::holds_alternative<Value>(lookup(node.input(1 - side)))) {
      return Affine{.base = *value, .offset = offset};
    }
    offset += adds ? term->GetInteger(0) : -term->GetInteger(0);
    scalar = node.input(1 - side);
  }
}

}  // namespace

Array Site::ToArray(const Datum& tensor) {
  if (const auto* value = std::get_if<Value>(&tensor)) return {builder_, *value};
  const auto* known = std::get_if<Tensor>(&tensor);
  if (known == nullptr) {
    Fail(Unimplemented("on ", Describe(tensor)));
  } else if (!IsRunTimeType(known->dtype())) {
    Fail(UnsupportedType(known->dtype()));
  } else {
    return {builder_, builder_.Constant(*known)};
  }
  return Splat(DataType::kFloat, 0);
}

Datum& Site::Cell(int input) {
  const auto* handle = std::get_if<Handle>(&inputs_[input]);
  Require(handle != nullptr, InputName(node_, input), " is not a variable or a TensorArray");
  return handle != nullptr ? cells_[*handle] : no_cell_;
}

Array Site::Splat(DataType dtype, double element, const Sizes& sizes) {
  return {builder_, builder_.Splat(dtype, element, sizes)};
}

Array Site::InputOfRank(int input, int lowest, int highest) {
  const Array x = Input(input);
  if (x.rank() >= lowest && x.rank() <= highest) return x;
  Fail(InvalidArgument(InputName(node_, input), " has rank ", x.rank(), ", which must be ",
                       lowest == highest   ? ""
                       : x.rank() < lowest ? "at least "
                                           : "at most ",
                       std::clamp(x.rank(), lowest, highest)));
  return x.Like(0, Sizes(lowest, 1));
}

std::vector<Array> Site::Inputs(int first, int end) {
  std::vector<Array> arrays;
  for (int input = first; input < end; ++input) arrays.push_back(Input(input));
  return arrays;
}

std::vector<int64_t> Site::Integers(int input) {
  const Tensor* tensor = constant(input);
  if (tensor == nullptr) {
    Fail(InputIsNotConstant(node_, input));
    return {};
  }
  if (Require(IsInteger(tensor->dtype()) || tensor->dtype() == DataType::kBool,
              InputName(node_, input), " is not of integers") &&
      Require(tensor->num_elements() <= kMaxIntegers, InputName(node_, input), " has more than ",
              kMaxIntegers, " elements")) {
    return tensor->ToIntegers();
  }
  return {};
}

int64_t Site::Integer(int input) {
  const std::vector<int64_t> values = Integers(input);
  return Require(values.size() == 1, InputName(node_, input), " must be one number") ? values[0]
                                                                                     : 0;
}

Sizes Site::SizesIn(int input) {
  const std::vector<int64_t> values = Integers(input);
  for (const int64_t size : values) {
    if (size >= 0 && size <= kMaxSize) continue;
    Fail(InvalidArgument(InputName(node_, input), " holds ", size, ", which is not a size"));
    return {};
  }
  return ToSizes(values);
}

int64_t Site::SizeIn(int input) {
  const Sizes sizes = SizesIn(input);
  return Require(sizes.size() == 1, InputName(node_, input), " must be one size") ? sizes[0] : 0;
}

std::vector<Padding> Site::Paddings(int input, int count) {
  const Sizes sizes = SizesIn(input);
  std::vector<Padding> padding(count);
  if (status_.ok() && Require(std::ranges::equal(constant(input)->sizes(), Sizes{count, 2}),
                              InputName(node_, input), " must have shape [", count, ", 2]")) {
    for (int i = 0; i < count; ++i) padding[i] = {.low = sizes[2 * i], .high = sizes[(2 * i) + 1]};
  }
  return padding;
}

int Site::Axis(int64_t axis, int rank) {
  const absl::StatusOr<int> normal = geometry::NormalizeAxis(axis, rank);
  Fail(normal.status());
  return normal.value_or(0);
}

Affine Site::Element(int input, int64_t index) {
  if (const Tensor* tensor = constant(input)) return {.offset = tensor->GetInteger(index)};
  const Array integers = Input(input);
  const Output source = SkipIdentities(node_.input(input));
  std::optional<Affine> found;
  if (integers.rank() == 0) found = Decompose(source, lookup_);
  if (integers.rank() == 1 && source.node->op() == Op::kPack) {
    found = Decompose(source.node->input(static_cast<int>(index)), lookup_);
  }
  return found ? *found
               : Affine{.base = integers.Reshape({integers.count()}).Item(0, index).value()};
}

Array Site::ToArray(Affine integer) {
  const Array offset(builder_, builder_.Constant(Tensor::Scalar(integer.offset)));
  if (integer.base == nullptr) return offset;
  const Array base = offset.With(integer.base);
  return integer.offset == 0 ? base : base.As(DataType::kInt64) + offset;
}

absl::StatusOr<Tensors> Site::EvaluateOnZeros() const {
  std::vector<Tensor> operands;
  for (const Datum& input : inputs_) {
    if (const auto* tensor = std::get_if<Tensor>(&input)) {
      operands.push_back(*tensor);
    } else if (const auto* value = std::get_if<Value>(&input)) {
      GRAFT_ASSIGN_OR_RETURN(operands.emplace_back(),
                             Tensor::FromBytes((*value)->dtype, (*value)->sizes, ""));
    } else {
      return Unimplemented("on ", Describe(input));
    }
  }
  return Evaluate(node_.operation(), operands);
}

std::string InputName(const Node& node, int input) {
  const std::vector<ArgSignature>& arguments = node.signature().inputs;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    const PortRange range = node.operation().InputRange(i);
    if (input < range.first + range.count) return Cat("input '", arguments[i].name, "'");
  }
  return Cat("input ", input);
}

absl::Status InputIsNotConstant(const Node& node, int input) {
  return NotConstant(InputName(node, input), " is computed at run time");
}

absl::Status UnsupportedType(DataType dtype) { return Unimplemented("of type ", dtype); }

absl::Status VariableHasNoValue() {
  return InvalidArgument(
      "the variable has no value: freeze the model, or list the variable in the config");
}

}  // namespace graft::compile::lowering
