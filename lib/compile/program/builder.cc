// Sources, elementwise primitives and control flow.
#include "compile/program/builder.h"

#include <algorithm>

#include "graft/support/status.h"

namespace graft::compile {
namespace {

bool IsElementType(DataType dtype) {
  return dtype == DataType::kFloat || dtype == DataType::kInt32 || dtype == DataType::kInt64 ||
         dtype == DataType::kUInt8 || dtype == DataType::kBool;
}

bool Accepts(Opcode opcode, DataType dtype) {
  if (opcode >= Opcode::kFloor && opcode <= Opcode::kAtan2) return dtype == DataType::kFloat;
  if (opcode == Opcode::kShiftLeft || opcode == Opcode::kShiftRight) return IsInteger(dtype);
  if (opcode == Opcode::kNot || (opcode >= Opcode::kAnd && opcode <= Opcode::kXor)) {
    return dtype != DataType::kFloat;
  }
  return opcode >= Opcode::kEqual || dtype != DataType::kBool;
}

// Whether it neither fails nor has blocks, so that running it when it is not needed is harmless.
bool IsHarmless(Opcode opcode) {
  return opcode != Opcode::kGather && opcode != Opcode::kScatter && opcode < Opcode::kCheck;
}

bool AreAlike(const Values& a, const Values& b) {
  return std::ranges::equal(
      a, b, [](Value x, Value y) { return x->dtype == y->dtype && x->sizes == y->sizes; });
}

bool IsScalar(Value value, DataType dtype) { return value->dtype == dtype && value->rank() == 0; }

}  // namespace

Builder::Builder() : scopes_(1) {}

absl::StatusOr<Program> Builder::Finish(Values results, std::vector<Update> updates) && {
  for (const Update& update : updates) {
    Require(
        update.argument->opcode == Opcode::kArgument && AreAlike({update.argument}, {update.value}),
        "an update must be like its argument");
  }
  GRAFT_RETURN_IF_ERROR(status_);
  program_.main = CloseBlock();
  program_.main.results = std::move(results);
  program_.updates = std::move(updates);
  return std::move(program_);
}

bool Builder::Require(bool condition, std::string_view complaint) {
  if (!condition && status_.ok()) status_ = InvalidArgument(complaint);
  return status_.ok();
}

bool Builder::RequireSizes(const Sizes& sizes) {
  double bound = 1;
  for (const int64_t size : sizes) {
    Require(size >= 0, "a size is negative");
    bound *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  return Require(bound <= static_cast<double>(kMaxElements), "a tensor has too many elements");
}

bool Builder::RequireAxes(Value x, const Axes& axes) {
  for (const int axis : axes) {
    Require(axis >= 0 && axis < x->rank(), "an axis is out of range");
    Require(std::ranges::count(axes, axis) == 1, "an axis is repeated");
  }
  return status_.ok();
}

Value Builder::Add(Instruction instruction) {
  if (!RequireSizes(instruction.sizes) && instruction.opcode != Opcode::kConstant) {
    return Splat(DataType::kFloat, 0);
  }
  if (instruction.count() == 0 && instruction.opcode != Opcode::kConstant) {
    return Splat(instruction.dtype, 0, instruction.sizes);
  }
  int needed = 0;
  for (const Value operand : instruction.operands) needed = std::max(needed, operand->depth);
  int depth = instruction.opcode == Opcode::kConstant ? 0 : static_cast<int>(scopes_.size()) - 1;
  while (depth > needed && scopes_[depth].is_loop && IsHarmless(instruction.opcode)) --depth;
  instruction.depth = depth;
  instruction.id = static_cast<int>(program_.instructions.size());
  const Value value = &program_.instructions.emplace_back(std::move(instruction));
  scopes_[depth].block.instructions.push_back(value);
  return value;
}

Value Builder::Parameter(Opcode opcode, DataType dtype, const Sizes& sizes) {
  const int depth = opcode == Opcode::kArgument ? 0 : static_cast<int>(scopes_.size()) - 1;
  Values& parameters = scopes_[depth].block.parameters;
  return parameters.emplace_back(&program_.instructions.emplace_back(
      Instruction{.opcode = opcode,
                  .dtype = dtype,
                  .sizes = sizes,
                  .index = static_cast<int>(parameters.size()),
                  .id = static_cast<int>(program_.instructions.size()),
                  .depth = depth}));
}

Value Builder::Argument(DataType dtype, const Sizes& sizes) {
  Require(IsElementType(dtype), "an argument's type is not supported");
  return Parameter(Opcode::kArgument, dtype, RequireSizes(sizes) ? sizes : Sizes());
}

Value Builder::Constant(const Tensor& tensor) {
  const Sizes sizes(tensor.sizes().begin(), tensor.sizes().end());
  Require(IsElementType(tensor.dtype()), "a constant's type is not supported");
  if (!RequireSizes(sizes)) return Splat(DataType::kFloat, 0);
  if (tensor.is_splat() && tensor.num_elements() > 1) {
    const Tensor scalar = *Tensor::FromBytes(tensor.dtype(), {}, std::string(tensor.bytes()));
    return Broadcast(Constant(scalar), sizes);
  }
  Value& known = constants_[tensor.bytes().data()];
  if (known != nullptr && known->dtype == tensor.dtype() &&
      known->count() == tensor.num_elements() &&
      known->tensor.num_stored() == tensor.num_stored()) {
    return Reshape(known, sizes);
  }
  return known = Add({.dtype = tensor.dtype(), .sizes = sizes, .tensor = tensor});
}

Value Builder::Splat(DataType dtype, double value, const Sizes& sizes) {
  if (!Require(IsElementType(dtype), "a constant's type is not supported")) {
    return Add({.dtype = DataType::kFloat, .tensor = Tensor::Scalar(0.0F)});
  }
  Tensor scalar = Tensor::Scalar(static_cast<float>(value));
  if (dtype != DataType::kFloat) {
    const int64_t integer = static_cast<int64_t>(value);
    scalar = Tensor::OfIntegers(dtype, {}, {&integer, 1});
  }
  if (RequireSizes(sizes) && Product(sizes) == 0) return Add({.dtype = dtype, .sizes = sizes});
  return Broadcast(Constant(scalar), sizes);
}

Value Builder::Iota(DataType dtype, int64_t count) {
  const DataType counter = count <= INT32_MAX ? DataType::kInt32 : DataType::kInt64;
  return Convert(Add({.opcode = Opcode::kIota, .dtype = counter, .sizes = {count}}), dtype);
}

Sizes Builder::BroadcastSizes(const Sizes& a, const Sizes& b) {
  Sizes sizes = a.size() >= b.size() ? a : b;
  const Sizes& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = sizes[sizes.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
  }
  return sizes;
}

Value Builder::Elementwise(Opcode opcode, DataType dtype, Values operands) {
  Sizes sizes;
  for (const Value operand : operands) sizes = BroadcastSizes(sizes, operand->sizes);
  for (Value& operand : operands) operand = Broadcast(operand, sizes);
  return Add({.opcode = opcode, .dtype = dtype, .sizes = sizes, .operands = std::move(operands)});
}

Value Builder::Unary(Opcode opcode, Value x) {
  Require(opcode < Opcode::kPow && Accepts(opcode, x->dtype), "the operand's type does not fit");
  return Elementwise(opcode, x->dtype, {x});
}

Value Builder::Binary(Opcode opcode, Value x, Value y) {
  Require(opcode >= Opcode::kPow && opcode <= Opcode::kLessEqual && x->dtype == y->dtype &&
              Accepts(opcode, x->dtype),
          "the operands' types do not fit");
  return Elementwise(opcode, opcode >= Opcode::kEqual ? DataType::kBool : x->dtype, {x, y});
}

Value Builder::Select(Value condition, Value if_true, Value if_false) {
  Require(condition->dtype == DataType::kBool && if_true->dtype == if_false->dtype,
          "the operands' types do not fit");
  return Elementwise(Opcode::kSelect, if_true->dtype, {condition, if_true, if_false});
}

Value Builder::Convert(Value x, DataType dtype) {
  Require(IsElementType(dtype), "the type to convert to is not supported");
  return x->dtype == dtype ? x : Elementwise(Opcode::kConvert, dtype, {x});
}

Value Builder::Bitcast(Value x, DataType dtype) {
  if (x->dtype == dtype) return x;
  Require(IsElementType(dtype) && ElementSize(dtype) == 4 && ElementSize(x->dtype) == 4,
          "only float and int32 can be reinterpreted");
  return Elementwise(Opcode::kBitcast, dtype, {x});
}

void Builder::Check(Value condition) {
  if (!Require(condition->dtype == DataType::kBool, "a condition must be bool")) return;
  const Value all = Reduce(Opcode::kAnd, Reshape(condition, {condition->count()}), {0});
  const Source source = SourceOf(all);
  if (source.value->opcode == Opcode::kConstant &&
      source.value->tensor.GetInteger(source.layout.offset()) != 0) {
    return;
  }
  Add({.opcode = Opcode::kCheck, .dtype = DataType::kBool, .operands = {all}});
}

Values Builder::OpenBlock(const Values& state, bool is_loop) {
  scopes_.push_back({.is_loop = is_loop});
  for (const Value like : state) Parameter(Opcode::kParameter, like->dtype, like->sizes);
  return scopes_.back().block.parameters;
}

Block Builder::CloseBlock() {
  Block block = std::move(scopes_.back().block);
  scopes_.pop_back();
  return block;
}

Values Builder::ResultsOf(Instruction instruction, const Values& like) {
  const Value owner = Add(std::move(instruction));
  Values results;
  for (const Value value : like) {
    results.push_back(Add({.opcode = Opcode::kResult,
                           .dtype = value->dtype,
                           .sizes = value->sizes,
                           .operands = {owner},
                           .index = static_cast<int>(results.size())}));
  }
  return results;
}

Values Builder::Loop(const Values& initial, Block condition, Block body) {
  Require(condition.results.size() == 1 && IsScalar(condition.results[0], DataType::kBool),
          "a loop's condition must be one scalar bool");
  Require(AreAlike(initial, condition.parameters) && AreAlike(initial, body.parameters) &&
              AreAlike(initial, body.results),
          "a loop's state must keep its types and sizes");
  Instruction loop{.opcode = Opcode::kLoop, .operands = initial};
  loop.blocks.push_back(std::move(condition));
  loop.blocks.push_back(std::move(body));
  return ResultsOf(std::move(loop), initial);
}

Values Builder::Branch(Value index, std::vector<Block> cases) {
  Require(IsScalar(index, DataType::kInt32), "a branch's index must be one scalar int32");
  Require(!cases.empty(), "a branch needs a case");
  const Values like = cases.empty() ? Values() : cases[0].results;
  for (const Block& block : cases) {
    Require(AreAlike(like, block.results), "a branch's cases must agree in types and sizes");
  }
  return ResultsOf({.opcode = Opcode::kBranch, .operands = {index}, .blocks = std::move(cases)},
                   like);
}

}  // namespace graft::compile
