#include <filesystem>

#include "graft/ir/builder.h"
#include "graft/ir/verifier.h"
#include "helpers/scratch_folder.h"
#include "io/graph_def/messages.h"

namespace graft {
namespace {

TEST(Save, ARoundTripLosesNothing) {
  const tf::GraphDef original = test::Message(R"(
    node { name: '_odd' op: 'Mystery' device: '/job:a'
      attr { key: 'a' value { } }
      attr { key: 'b' value { list { } } }
      attr { key: 'c' value { list { i: 1 s: 'mixed' } } }
      attr { key: 'd' value { type: 77 } }
      attr { key: 'e' value { list { shape { dim { size: -1 name: 'n' } } shape { unknown_rank: true } } } }
      attr { key: 'f' value { func { name: 'g' attr { key: 'k' value { f: -0.5 } } } } }
      attr { key: 'g' value { list { tensor { dtype: DT_INT64 tensor_shape {} int64_val: -3 } } } }
      attr { key: 'h' value { tensor { dtype: DT_VARIANT tensor_shape {}
                                       variant_val { type_name: 'List' metadata: '\1' } } } }
      attr { key: 'i' value { list { b: [true, false] } } }
      attr { key: 'j' value { s: '\377' } }
      experimental_type { type_id: TFT_PRODUCT args { type_id: TFT_TENSOR } } }
    node { name: 'user' op: 'Mystery' input: ['_odd', '_odd:1', '^_odd']
           experimental_debug_info { original_func_names: 'h' } }
    library { function { signature { name: 'g' summary: 'Unused.' } }
              gradient { function_name: 'g' gradient_func: 'dg' }
              registered_gradients { gradient_func: 'dg' registered_op_type: 'Op' } }
    version: 3
    versions { producer: 27 min_consumer: 12 bad_consumers: 5 }
    debug_info { files: 'model.py' traces { key: 'user' value { file_line_cols { line: 0 } } } })");
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(original.SerializeAsString()));
  EXPECT_EQ(test::Text(test::Saved(module)), test::Text(original));
  ASSERT_OK_AND_ASSIGN(const std::string text, SerializeGraphDef(module, GraphDefFormat::kText));
  EXPECT_EQ(text, test::Text(original));
}

TEST(Save, KeepsFieldsFromANewerTensorFlow) {
  tf::GraphDef original = test::Message(test::Input("x") + "library {} versions {}");
  google::protobuf::Message* const messages[] = {&original, original.mutable_node(0),
                                                 original.mutable_library()};
  for (google::protobuf::Message* message : messages) {
    message->GetReflection()->MutableUnknownFields(message)->AddFixed32(99, 7);
  }
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(original.SerializeAsString()));
  EXPECT_EQ(test::Saved(module).SerializeAsString(), original.SerializeAsString());
  ASSERT_OK_AND_ASSIGN(const std::string text, SerializeGraphDef(module, GraphDefFormat::kText));
  EXPECT_OK(ParseGraphDef(text));
}

TEST(Save, RealModelsSurviveHavingEveryFunctionRewritten) {
  for (const auto& file : std::filesystem::directory_iterator(GRAFT_TEST_DATA "/graphs")) {
    SCOPED_TRACE(file.path());
    ASSERT_OK_AND_ASSIGN(Module module, LoadGraphDef(file.path()));
    for (const Function* function : module.functions()) {
      if (function->is_polymorphic()) continue;
      ASSERT_OK_AND_ASSIGN(Graph * body, module.MutableBody(function->name()));
      body->SetDevice(*body->nodes().begin(), "");
    }
    ASSERT_OK_AND_ASSIGN(const Module again,
                         ParseGraphDef(test::Saved(module).SerializeAsString()));
    EXPECT_OK(Verify(again));
    EXPECT_EQ(Print(again), Print(module));
  }
}

TEST(Save, MendsNamesThatTensorFlowWouldRefuse) {
  Module module;
  Builder builder(module.main());
  const Output x = builder.Placeholder("a b:0", DataType::kFloat);
  builder.Identity("/y", builder.Identity("a_b_0", x));
  ASSERT_OK_AND_ASSIGN(const Module again, ParseGraphDef(test::Saved(module).SerializeAsString()));
  EXPECT_TRUE(test::Matches(again, R"(
    a_b_0_1 = Placeholder() {dtype=float}
    a_b_0 = Identity(a_b_0_1)
    node/y = Identity(a_b_0))"));
}

TEST(Save, OntoTheFileThatTheWeightsAreMappedFrom) {
  std::vector<int32_t> values(100000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int32_t>(i);
  const Tensor weights = Tensor::Of<int32_t>({std::ssize(values)}, values);
  Module module;
  Builder builder(module.main());
  builder.Identity("y", builder.Const("w", weights));

  const test::ScratchFolder folder;
  const std::string path = folder / "model.pb";
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(SaveGraphDef(module, path));
    ASSERT_OK_AND_ASSIGN(module, LoadGraphDef(path));
    EXPECT_TRUE(module.main().Find("y")->input(0).node->attr("value").tensor() == weights);
  }
}

TEST(Save, TheNameChoosesText) {
  const test::ScratchFolder folder;
  ASSERT_OK(SaveGraphDef(test::Parse("done = NoOp()"), folder / "model.pbtxt"));
  EXPECT_TRUE(ReadFile(folder / "model.pbtxt").value().bytes.starts_with("node {"));
}

}  // namespace
}  // namespace graft
