#include "graft/ir/calls.h"

#include "graft/ir/builder.h"
#include "graft/ir/verifier.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using testing::ElementsAre;

std::vector<std::string_view> FunctionNames(const Module& module) {
  std::vector<std::string_view> names;
  for (const Function* function : module.functions()) names.push_back(function->name());
  return names;
}

// twice(x: T) = x + x, counting how often it is instantiated.
class TwiceSource final : public FunctionSource {
 public:
  explicit TwiceSource(int& count) : count_(count) {}

  absl::Status Instantiate(const AttrList& attrs, Graph& body) const override {
    ++count_;
    Builder builder(body);
    const Output x = builder.Argument("x", attrs.Get("T").type(), 0);
    builder.Result("y", builder.Add("sum", Op::kAddV2, {x, x}), 0);
    return builder.status();
  }
  absl::StatusOr<std::vector<std::string>> MentionedNames() const override {
    return std::vector<std::string>{"AddV2"};
  }
  std::string_view encoding() const override { return {}; }

 private:
  int& count_;
};

TEST(Calls, EachInstanceOfAPolymorphicFunctionIsBuiltOnceAndCanBeMadeEditable) {
  Module module;
  int count = 0;
  ASSERT_OK(module.AddFunction(*ParseOpSignature("twice(x: T) -> (y: T) {T: type}"), {},
                               std::make_unique<TwiceSource>(count)));
  Builder builder(module.main());
  builder.Add("b", "twice",
              {builder.Add("a", "twice", {builder.Placeholder("f", DataType::kFloat)})});
  builder.Add("c", "twice", {builder.Placeholder("i", DataType::kInt32)});

  const uint64_t edits = module.edit_count();
  ASSERT_OK(Verify(module));
  EXPECT_EQ(count, 2);
  EXPECT_EQ(module.edit_count(), edits);
  EXPECT_ERROR(module.Body({"twice"}), "'T'");
  EXPECT_ERROR(module.MutableBody("twice"), "polymorphic");

  ASSERT_OK_AND_ASSIGN(const std::vector<Graph*> graphs, EditableGraphsCalleesFirst(module));
  EXPECT_EQ(graphs.size(), 3);
  ASSERT_OK(RemoveUnusedFunctions(module));
  EXPECT_THAT(FunctionNames(module), ElementsAre("twice_1", "twice_2"));
  EXPECT_EQ(module.main().Find("b")->op_name(), "twice_1");
  EXPECT_OK(Verify(module));
}

TEST(Calls, MustFitTheirFunction) {
  const auto verify = [](std::string_view call) {
    return Verify(test::Parse(Cat("func f(x: float) {\nreturn x\n}\nfunc loops(x: float) {\n",
                                  "y = PartitionedCall(x) {Tout=[float], f=@loops}\nreturn y\n}\n",
                                  "x = Placeholder() {dtype=float}\ncall = ", call)));
  };
  EXPECT_OK(verify("PartitionedCall(x) {Tout=[float], f=@f}"));
  EXPECT_ERROR(verify("PartitionedCall(x, x) {Tout=[float], f=@f}"), "'call'", "takes (float)");
  EXPECT_ERROR(verify("PartitionedCall(x) {Tout=[int32], f=@f}"), "returns (float)");
  EXPECT_ERROR(verify("While(x) {cond=@f, body=@gone}"), "'gone' is not in the library");
  EXPECT_ERROR(verify("loops(x)"), "'y'", "'loops' is recursive");
}

TEST(Calls, UnusedFunctionsGoButNestedMentionsAndGradientsStay) {
  Module module = test::Parse(R"(
    func dead() {
    }
    func gradient() {
    }
    func inner() {
    }
    func nested() {
    }
    func outer() {
      call = inner()
    }
    node = Vendor() {fns=[@outer{g=@nested}]}
  )");
  module.info().gradients = {{"inner", "gradient"}, {"dead", "gradient"}};
  ASSERT_OK(RemoveUnusedFunctions(module));
  EXPECT_THAT(FunctionNames(module), ElementsAre("gradient", "inner", "nested", "outer"));
  EXPECT_EQ(module.info().gradients.size(), 1);
}

TEST(HasState, CountsUnknownOpsRefsAndWritesInPlace) {
  const Module module = test::Parse(R"(
    v = VariableV2() {dtype=int32, shape=<1>}
    pure = Neg(v)
    assign = Assign(v, pure)
    in_place = InplaceAdd(pure, pure, pure)
    unknown = Vendor()
  )");
  for (const Node& node : module.main().nodes())
    EXPECT_EQ(HasState(node), node.name() != "pure") << node.name();
}

TEST(Calls, ANewFunctionGetsNamesThatTensorFlowAccepts) {
  Module module;
  std::unique_ptr<Graph> body = module.NewGraph();
  Builder builder(*body);
  builder.Argument("_Scope/x", DataType::kFloat, 1);
  builder.Result("v_scope_x", builder.Argument("0", DataType::kFloat, 0), 0);
  ASSERT_OK_AND_ASSIGN(const Function* function,
                       module.AddFunction("Relu", module.CopyGraph(*body)));
  EXPECT_EQ(function->name(), "Relu_1");
  EXPECT_EQ(function->signature().inputs[0].name, "v0");
  EXPECT_EQ(function->signature().inputs[1].name, "v_scope_x");
  EXPECT_NE(function->signature().outputs[0].name, "v_scope_x");
  EXPECT_FALSE(function->signature().is_stateful);

  builder.Argument("again", DataType::kFloat, 1);
  EXPECT_ERROR(module.AddFunction("f", std::move(body)), "'again'", "also that of");
}

}  // namespace
}  // namespace graft
