#include "io/graph_def/messages.h"

namespace graft {
namespace {

using test::kFloatT;

// f(x: float) -> (y: float)
std::string Library(std::string_view rest) {
  return Cat("library { function { signature { name: 'f' input_arg { name: 'x' type: DT_FLOAT }",
             "output_arg { name: 'y' type: DT_FLOAT } } ", rest, " } }");
}

std::string NegInBody(std::string_view name, std::string_view inputs) {
  return Cat("node_def { name: '", name, "' op: 'Neg' input: [", inputs, "]", kFloatT, "}");
}

std::string Returns(std::string_view value) { return Cat("ret { key: 'y' value: '", value, "' }"); }

// Makes the writer encode `f` afresh.
void Touch(Module& module) {
  Graph& body = *module.MutableBody("f").value();
  body.SetDevice(*body.nodes().begin(), "");
}

TEST(FunctionDef, InstantiatesListsAndPlaceholders) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(R"(library { function {
    signature { name: 'f' input_arg { name: 'xs' type_attr: 'T' number_attr: 'N' }
                output_arg { name: 'all' type_attr: 'T' number_attr: 'N' }
                output_arg { name: 'one' type_attr: 'T' }
                attr { name: 'T' type: 'type' } attr { name: 'N' type: 'int' default_value { i: 2 } } }
    node_def { name: 'parts' op: 'Unpack' input: 'sum:sum:0'
               attr { key: 'T' value { placeholder: 'T' } }
               attr { key: 'num' value { placeholder: 'N' } } }
    node_def { name: 'sum' op: 'AddN' input: 'xs' attr { key: 'T' value { placeholder: 'T' } }
               attr { key: 'N' value { placeholder: 'N' } } }
    ret { key: 'all' value: 'parts:output' } ret { key: 'one' value: 'xs:1' } } })"));
  for (const auto& [type, count] : {std::pair(DataType::kFloat, 2), {DataType::kInt32, 3}}) {
    ASSERT_OK_AND_ASSIGN(const Graph* body, module.Body({"f", {{"T", type}, {"N", count}}}));
    ASSERT_OK_AND_ASSIGN(const Boundary boundary, FindBoundary(*body));
    ASSERT_EQ(boundary.results.size(), count + 1);
    EXPECT_EQ(body->Find("sum")->num_inputs(), count);
    EXPECT_EQ(boundary.results[1]->input(0), body->Find("parts")->output(1));
    EXPECT_EQ(boundary.results[1]->input(0).dtype(), type);
    EXPECT_EQ(boundary.results[count]->input(0), boundary.arguments[1]->output());
  }
  EXPECT_ERROR(module.Body({"f"}), "'T'");
  EXPECT_ERROR(module.Body({"f", {{"T", DataType::kFloat}, {"N", 1 << 30}}}), "at most");
}

TEST(FunctionDef, AnArgumentsAttributesFollowTheCaller) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(R"(library { function {
    signature { name: 'f' input_arg { name: 'x' type: DT_FLOAT } attr { name: 'N' type: 'int' } }
    arg_attr { key: 0 value { attr { key: '_n' value { placeholder: 'N' } } } } } })"));
  for (const int n : {1, 2}) {
    ASSERT_OK_AND_ASSIGN(const Graph* body, module.Body({"f", {{"N", n}}}));
    EXPECT_EQ(body->Find("x")->attr("_n").integer(), n);
  }
}

TEST(FunctionDef, ABadBodyFailsOnlyWhenItIsNeeded) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"", "no `ret` gives 'y'"},
      {Returns("n:y:0"), "no node is named 'n'"},
      {NegInBody("n", "'x'") + Returns("n"), "node:output:0"},
      {NegInBody("n", "'x'") + Returns("n:z:0"), "has no 'z:0'"},
      {NegInBody("n", "'x'") + Returns("n:y:1"), "has no 'y:1'"},
      {NegInBody("n", "'x:1'") + Returns("x"), "no member 1"},
      {NegInBody("n", "'x', 'x'") + Returns("x"), "is given 2"},
      {NegInBody("n", "'x', '^m'") + Returns("x"), "control input of 'n'"},
      {NegInBody("n", "'x'") + NegInBody("n", "'x'") + Returns("x"), "two nodes"},
      {NegInBody("n", "'n:y:0'") + Returns("x"), "cycle"},
      {Cat("node_def { name: 'n' op: 'Size' input: 'x'", kFloatT, "}", Returns("n:output:0")),
       "int32"},
      {Returns("x") + "control_ret { key: 'c' value: 'gone' }", "'gone'"},
  };
  for (const auto& [rest, message] : cases) {
    ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(Library(rest)));
    EXPECT_ERROR(module.Body({"f"}), "function 'f'", message);
  }
}

TEST(FunctionDef, AnEditedFunctionKeepsWhatItSaid) {
  const std::string text = R"(library { function {
    signature { name: 'f' is_stateful: true control_output: 'effect'
                input_arg { name: 'v' type: DT_RESOURCE
                            handle_data { dtype: DT_FLOAT shape { dim { size: 2 } } } }
                output_arg { name: 'y' type: DT_FLOAT } }
    node_def { name: 'odd' op: 'Mystery' input: 'v' device: '/device:CPU:0' }
    node_def { name: 'sum' op: 'AddV2' input: ['odd:second:3', 'odd:first:0', '^v']
               attr { key: 'T' value { type: DT_FLOAT } }
               experimental_debug_info { original_node_names: 'plus' } }
    ret { key: 'y' value: 'sum:z:0' }
    attr { key: '_noinline' value { b: true } }
    control_ret { key: 'effect' value: 'odd' }
    arg_attr { key: 0 value { attr { key: '_user_specified_name' value { s: 'V' } } } }
    resource_arg_unique_id { key: 0 value: 7 } } } versions {})";
  ASSERT_OK_AND_ASSIGN(Module module, ParseGraphDef(text));
  Touch(module);
  ASSERT_FALSE(module.FindFunction("f")->is_as_loaded());
  EXPECT_EQ(test::Text(test::Saved(module)), test::Text(test::Message(text)));
}

TEST(FunctionDef, NodesGiveWayToTheNamesOfArgumentsAndResults) {
  ASSERT_OK_AND_ASSIGN(Module module, ParseGraphDef(Library(NegInBody("x", "'x'") +
                                                            NegInBody("y_RetVal", "'x:y:0'") +
                                                            Returns("y_RetVal:y:0"))));
  Touch(module);
  const tf::FunctionDef saved = test::Saved(module).library().function(0);
  ASSERT_EQ(saved.node_def_size(), 2);
  EXPECT_NE(saved.node_def(0).name(), "x");
  EXPECT_EQ(saved.node_def(0).input(0), "x");
  EXPECT_NE(saved.node_def(1).name(), "y_RetVal");
  EXPECT_EQ(saved.node_def(1).input(0), saved.node_def(0).name() + ":y:0");
  EXPECT_EQ(saved.ret(0).value(), saved.node_def(1).name() + ":y:0");
}

TEST(FunctionDef, AResultThatWaitsGetsAnIdentity) {
  ASSERT_OK_AND_ASSIGN(Module module, ParseGraphDef(Library(NegInBody("n", "'x'") + Returns("x"))));
  Graph& body = *module.MutableBody("f").value();
  body.AddControlEdge(*body.Find("n"), *body.Find("y_RetVal"));
  const tf::FunctionDef saved = test::Saved(module).library().function(0);
  EXPECT_THAT(saved.node_def(1).input(), testing::ElementsAre("x", "^n"));
  EXPECT_EQ(saved.ret(0).value(), saved.node_def(1).name() + ":output:0");
}

TEST(FunctionDef, AnUnknownOpIsNotSavedAcrossAFunctionsBoundary) {
  ASSERT_OK_AND_ASSIGN(
      Module module,
      ParseGraphDef(test::Input("x") + Library("node_def { name: 'inner' op: 'Mystery' }" +
                                               Returns("inner:second:0"))));
  Graph& body = *module.MutableBody("f").value();
  const Node& result = *body.Find("y_RetVal");
  const Output named = result.input(0);

  const Operation& numbered = module.MakeUnknownOperation("Mystery", {}, 0, 1);
  body.SetInput(result, 0, body.AddNode("moved_in", numbered).output());
  EXPECT_ERROR(SerializeGraphDef(module), "'moved_in'", "custom");

  body.SetInput(result, 0, named);
  const Output moved_out = module.main().AddCopy("moved_out", *named.node).output();
  module.main().AddCopy("reader", result, std::span(&moved_out, 1));
  EXPECT_ERROR(SerializeGraphDef(module), "'moved_out'", "custom");
}

TEST(FunctionDef, MentionsAreFoundWithoutInstantiating) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(Library(R"(
    node_def { name: 'n' op: 'direct' attr { key: 'fs' value { list { func {
      name: 'listed' attr { key: 'g' value { func { name: 'nested' } } } } } } } })")));
  ASSERT_OK_AND_ASSIGN(const auto names, module.FindFunction("f")->source()->MentionedNames());
  EXPECT_THAT(names, testing::UnorderedElementsAre("direct", "listed", "nested"));
}

TEST(FunctionDef, OnlyIdenticalFunctionsMayShareAName) {
  const std::string once = test::Message(Library(Returns("x"))).SerializeAsString();
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(once + once));
  EXPECT_EQ(module.functions().size(), 1);
  EXPECT_ERROR(ParseGraphDef(once + test::Message(Library("")).SerializeAsString()),
               "two functions");
}

}  // namespace
}  // namespace graft
