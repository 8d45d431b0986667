// What must hold for every built-in shape function.

#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "graft/analysis/shape_refiner.h"
#include "graft/ir/builder.h"
#include "helpers/expect.h"
#include "ops/shape_functions/families.h"

namespace graft {
namespace {

TEST(BuiltinShapeRules, NoOpHasTwoAndEveryPatternParses) {
  std::set<Op> seen;
  for (const shape_functions::ShapeFamily family : shape_functions::AllFamilies()) {
    for (const shape_functions::ShapeRow& row : family) {
      for (const Op op : row.ops) EXPECT_TRUE(seen.insert(op).second) << BuiltinOpName(op);
      if (row.rule.pattern() == nullptr) continue;
      EXPECT_OK(CheckShapePattern(row.rule.pattern()));
    }
  }
}

TEST(BuiltinShapeRules, SomeFollowFromTheSignature) {
  EXPECT_NE(BuiltinShapeRule(Op::kWriteFile), nullptr);
  EXPECT_NE(BuiltinShapeRule(Op::kShuffleDatasetV3), nullptr);
  EXPECT_EQ(BuiltinShapeRule(Op::kMlirPassthroughOp), nullptr);
  EXPECT_EQ(BuiltinShapeRule(Op::kUnknown), nullptr);
}

// Makes nodes that are close enough to valid to get past the first checks: most operands and lists
// share one rank and one size. The rest is hostile.
class RandomNodes {
 public:
  explicit RandomNodes(Op op) : op_(op), random_(static_cast<unsigned>(op)) {}

  // Null if the attributes that were drawn do not make an operation.
  const Node* AddTo(Module& module) {
    usual_rank_ = Below(6);
    usual_size_ = 1 + Below(4);
    usual_count_ = 1 + Below(2);
    const OpSignature& signature = BuiltinSignature(op_);
    AttrList attrs;
    for (const AttrSignature& attr : signature.attrs) {
      if (attr.default_value.has_value() && Below(2) == 0) continue;
      attrs.Set(attr.name, IsLength(signature, attr.name) ? usual_count_ : Value(attr));
    }
    const absl::StatusOr<const Operation*> operation = module.MakeOperation(op_, attrs);
    if (!operation.ok()) return nullptr;

    Builder builder(module.main());
    std::vector<Output> inputs;
    for (const DataType type : (*operation)->input_types())
      inputs.push_back(Operand(builder, type));
    if (!builder.status().ok()) return nullptr;
    return &module.main().AddNode("subject", **operation, inputs);
  }

 private:
  static bool IsLength(const OpSignature& signature, const std::string& name) {
    return std::ranges::count(signature.inputs, name, &ArgSignature::length_attr) > 0 ||
           std::ranges::count(signature.outputs, name, &ArgSignature::length_attr) > 0;
  }

  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  int Rank() { return Below(3) > 0 ? usual_rank_ : Below(4); }

  int64_t Integer() {
    static constexpr int64_t kExtremes[] = {INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, 255, -255};
    if (Below(12) == 0) return kExtremes[Below(std::size(kExtremes))];
    return Below(4) > 0 ? 1 + Below(2) : Below(8) - 3;
  }

  std::vector<int64_t> Integers(int64_t count) {
    std::vector<int64_t> values(count);
    for (int64_t& value : values) value = Integer();
    return values;
  }

  ShapeSpec Spec() {
    if (Below(5) == 0) return {};
    const DimSpec unusual[] = {0, 1, 3, -1, "n", "m", int64_t{1} << 40};
    std::vector<DimSpec> dims(Rank(), usual_size_);
    for (DimSpec& dim : dims) {
      if (Below(3) == 0) dim = unusual[Below(std::size(unusual))];
    }
    return ShapeSpec(dims);
  }

  AttrValue Value(const AttrSignature& attr) {
    const std::span<const DataType> types = attr.allowed.types();
    const std::span<const std::string> words = attr.allowed.strings();
    const DataType type = types.empty() ? DataType::kInt32 : types[Below(types.size())];
    const std::string word = words.empty() ? "ab,...b->a" : words[Below(words.size())];
    const int64_t length = std::max<int64_t>(attr.minimum.value_or(0), Rank());
    switch (attr.kind) {
      case AttrKind::kInt:
        return std::max(attr.minimum.value_or(INT64_MIN), Integer());
      case AttrKind::kFloat:
        return static_cast<float>(Integer());
      case AttrKind::kBool:
        return Below(2) == 0;
      case AttrKind::kType:
        return type;
      case AttrKind::kString:
        return word;
      case AttrKind::kShape:
        return Spec();
      case AttrKind::kTensor:
        return Tensor::Scalar(1);
      case AttrKind::kFunction:
        return FunctionRef{"missing"};
      case AttrKind::kInts:
        return Integers(length);
      case AttrKind::kFloats:
        return std::vector(length, static_cast<float>(Integer()));
      case AttrKind::kTypes:
        return std::vector(usual_count_, type);
      case AttrKind::kStrings:
        return std::vector(usual_count_, word);
      case AttrKind::kShapes:
        return std::vector(1 + Below(2), Spec());
      default:
        return AttrValue::EmptyList();
    }
  }

  Output Operand(Builder& builder, DataType type) {
    if (IsRef(type)) {
      return builder.Add("ref", Op::kVariableV2, {},
                         {{"dtype", WithoutRef(type)}, {"shape", Spec()}});
    }
    if (type == DataType::kResource) {
      return builder.Add("handle", Op::kVarHandleOp, {},
                         {{"dtype", DataType::kFloat}, {"shape", Spec()}});
    }
    if ((type != DataType::kInt32 && type != DataType::kInt64) || Below(4) == 0) {
      return builder.Placeholder("data", type, Spec());
    }
    if (Below(4) == 0) {
      const Output data = builder.Placeholder("data", DataType::kFloat, Spec());
      return builder.Add("sizes", Below(2) == 0 ? Op::kShape : Op::kSize, {data},
                         {{"out_type", type}});
    }
    const Sizes shapes[] = {{}, {}, {usual_rank_}, {2}, {usual_rank_, 2}};
    const Sizes& sizes = shapes[Below(std::size(shapes))];
    return builder.Const("values",
                         Tensor::OfIntegers(type, sizes, Integers(*CountElements(sizes))));
  }

  Op op_;
  std::mt19937 random_;
  int usual_rank_ = 0;
  int usual_size_ = 0;
  int usual_count_ = 0;
};

// Whether inference accepted the node. If so it gave no negative size; if not it named a node.
bool Accepts(const Node& node, const Module& module) {
  const absl::StatusOr<Shapes> shapes = RefineShapes(module.main());
  if (!shapes.ok()) {
    EXPECT_ERROR(shapes, "node '") << Print(module);
    return false;
  }
  for (int port = 0; port < node.num_outputs(); ++port) {
    for (const Dim dim : shapes->shape(node.output(port)).dims()) {
      EXPECT_GE(dim.value_or(0), 0) << Print(module);
    }
  }
  return true;
}

TEST(BuiltinShapeRules, SurviveRandomOperandsAndAttributes) {
  int accepted = 0, refused = 0;
  for (int number = 0; number < kNumBuiltinOps; ++number) {
    const Op op = static_cast<Op>(number);
    const ShapeRule* rule = BuiltinShapeRule(op);
    if (rule == nullptr) continue;
    RandomNodes nodes(op);
    const int num_trials = rule->pattern() != nullptr ? 4 : 16;
    for (int trial = 0; trial < num_trials; ++trial) {
      Module module;
      if (const Node* node = nodes.AddTo(module)) ++(Accepts(*node, module) ? accepted : refused);
    }
  }
  EXPECT_GT(accepted, 2000);
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace graft
