#include <filesystem>
#include <fstream>
#include <random>

#include "absl/strings/ascii.h"
#include "helpers/scratch_folder.h"
#include "io/graph_def/conventions.h"
#include "io/graph_def/field_writer.h"
#include "io/graph_def/messages.h"

namespace graft {
namespace {

using test::Input;
using test::kFloatT;

std::string Neg(std::string_view name, std::string_view inputs) {
  return Cat("node { name: '", name, "' op: 'Neg' input: [", inputs, "]", kFloatT, "}");
}

TEST(Load, ConnectsNodesInAnyOrderFromEitherForm) {
  const std::string text = Neg("z", "'y:0', '^x', '^y', '^x'") + Input("x") + Neg("y", "'x'") +
                           "versions {producer: 30}";
  for (const std::string& bytes :
       {text, "\n" + text, "\xef\xbb\xbf# é\r\n" + text, test::Message(text).SerializeAsString()}) {
    ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(bytes));
    EXPECT_TRUE(test::Matches(module, R"(
      x = Placeholder() {dtype=float}
      y = Neg(x)
      z = Neg(y, ^x, ^y))"));
    EXPECT_EQ(module.info().producer_version, 30);
  }
}

// Large enough that inputs are looked up in batches. Some come later in the file than their reader.
TEST(Load, ConnectsALargeGraphInTheOrderOfItsInputs) {
  constexpr int kNumNodes = 12000;
  std::mt19937 random(8);
  tf::GraphDef message;
  for (int i = 0; i < kNumNodes; ++i) {
    tf::NodeDef& def = *message.add_node();
    def.set_name(Cat("n", i));
    def.set_op("Mystery");
    if (i == 0) continue;
    def.add_input(Cat("n", random() % i, ":", random() % 3));
    def.add_input(Cat("n", i - 1));
    if (i < 3) continue;
    def.add_input(Cat("^n", random() % (i - 2)));
    def.add_input(Cat("^n", i - 1));
  }
  for (int i = 0; i < kNumNodes / 20; ++i) {
    message.mutable_node()->SwapElements(random() % kNumNodes, random() % kNumNodes);
  }

  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(message.SerializeAsString()));
  for (const Node& node : module.main().nodes()) {
    const auto& inputs = message.node(node.id()).input();
    auto expected = inputs.begin();
    for (const Edge& edge : node.input_edges()) {
      ASSERT_EQ(edge.source(), *module.main().GetOutput(*expected++));
      ASSERT_EQ(edge.producer_id(), edge.producer().id());
    }
    for (const ControlEdge& edge : node.control_inputs()) {
      ASSERT_EQ(Cat("^", edge.producer().name()), *expected++);
    }
    ASSERT_EQ(expected, inputs.end());
  }
}

// Large enough that the reader looks ahead, where it may meet other fields or a name that is late.
TEST(Load, FindsEveryNameOfAHugeGraph) {
  constexpr int kNumNodes = 70000;
  tf::GraphDef message;
  for (int i = 0; i < kNumNodes; ++i) {
    tf::NodeDef& def = *message.add_node();
    def.set_name(Cat("n", i));
    def.set_op("NoOp");
  }
  const std::string nodes = message.SerializeAsString();
  const std::string versions = test::Message("versions {producer: 30}").SerializeAsString();
  const auto op_then_name = [](std::string_view name) {
    io::FieldWriter out;
    const io::FieldWriter::Mark node = out.Open(tf::GraphDef::kNodeFieldNumber);
    out.AddBytes(tf::NodeDef::kOpFieldNumber, "NoOp");
    out.AddBytes(tf::NodeDef::kNameFieldNumber, name);
    out.Close(node);
    return std::move(out).Flatten();
  };

  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(nodes + versions + op_then_name("zz")));
  EXPECT_EQ(module.main().num_nodes(), kNumNodes + 1);
  for (const Node& node : module.main().nodes()) ASSERT_EQ(module.main().Find(node.name()), &node);
  EXPECT_ERROR(ParseGraphDef(nodes + op_then_name("n7")), "two nodes are named 'n7'");
}

TEST(Load, RefusesBadGraphs) {
  const std::pair<std::string, std::string_view> cases[] = {
      {Input("a b"), "'a b' is not a node name"},
      {Input("-a"), "not a node name"},
      {Input(""), "not a node name"},
      {"node { name: 'a' }", "'a' has no op"},
      {Input("x") + Input("x"), "two nodes are named 'x'"},
      {Input("image") + Neg("y", "'imag'"), "did you mean 'image'"},
      {Input("x") + Neg("y", "'x', '^w'"), "no node is named 'w'"},
      {Input("x") + Neg("y", "'x:1'"), "reads output 1"},
      {Input("x") + Neg("y", "'^x', 'x'"), "data input after a control input"},
      {Input("x") + Neg("y", "'x', 'x'"), "takes 1 input, but is given 2"},
      {Neg("a", "'b'") + Neg("b", "'a'"), "cycle"},
      {"node { name: 'x' op: 'Placeholder' }", "'dtype' is missing"},
      {"node { name: 'x' op: 'NoOp' attr { key: 'a' value { placeholder: 'T' } } }", "binds"},
      {"node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_INVALID } } }",
       "'x' (Placeholder): DT_INVALID"},
      {"versions { producer: -1 }", "invalid producer"},
      {"versions { min_consumer: 9000 }", "9000"},
      {Cat("versions { bad_consumers: ", kGraphVersion, " }"), "bans"},
      {"\n\nnode { nmae: 'x' }", "line 3"},
      {test::Message(Input("x")).SerializeAsString().substr(0, 20), "truncated"},
      {"version https://git-lfs.github.com/spec/v1\n", "LFS"},
      {"\n <!DOCTYPE html>", "web page"},
      {std::string("\x1c\0\0\0TFL3", 8), "Lite"},
      {"\x08\x07\x12\x01x", "ONNX"},
      {"meta_graphs {}", "SavedModel"},
      {"# comment\ngraph_def {}", "MetaGraphDef"},
  };
  for (const auto& [bytes, message] : cases) EXPECT_ERROR(ParseGraphDef(bytes), message);
}

TEST(Load, ChecksEveryByteOfAName) {
  for (int byte = 0; byte < 256; ++byte) {
    const bool is_allowed =
        absl::ascii_isalnum(byte) || std::string_view("_./->").find(byte) != std::string_view::npos;
    EXPECT_EQ(io::IsNodeNameCharacter(byte), is_allowed) << byte;
    for (const size_t size : {2, 7, 8, 9, 15, 16, 17, 32, 33}) {
      for (size_t at = 1; at < size; ++at) {
        std::string name(size, 'a');
        name[at] = static_cast<char>(byte);
        ASSERT_EQ(io::IsValidNodeName(name), is_allowed) << byte << " at " << at << " of " << size;
      }
    }
  }
}

TEST(Load, SortsAttributesAndKeepsTheLastOfAName) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(R"(node { name: 'n' op: 'Mystery'
    attr { key: 'b' value { s: 'early' } } attr { key: 'ab' value { f: 0.5 } }
    attr { key: 'b' value { s: 'late' } } attr { key: 'a' value { i: 3 } } })"));
  EXPECT_EQ(module.main().Find("n")->attrs(), (AttrList{{"a", 3}, {"ab", 0.5}, {"b", "late"}}));
}

TEST(Load, AnEmptyGraphIsFineButAnEmptyFileIsNot) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(""));
  const test::ScratchFolder folder;
  EXPECT_ERROR(LoadGraphDef(folder.Write("none.pb", "")), "none.pb", "empty");
  ASSERT_OK(SaveGraphDef(module, folder / "saved.pb"));
  EXPECT_OK(LoadGraphDef(folder / "saved.pb"));
}

TEST(Load, UnknownOpsAreOpaqueUntilDeclared) {
  const std::string text =
      Input("x") + "node { name: 'w' op: 'Warp' input: ['x', 'x'] }" + Neg("y", "'w:2'");
  ASSERT_OK_AND_ASSIGN(const Module opaque, ParseGraphDef(text));
  const Node& warp = *opaque.main().Find("w");
  EXPECT_EQ(warp.op(), Op::kUnknown);
  EXPECT_EQ(warp.num_inputs(), 2);
  EXPECT_EQ(warp.num_outputs(), 3);

  const test::ScratchFolder folder;
  LoadOptions options;
  ASSERT_OK(LoadOpList(folder.Write("ops", R"(
    op { name: 'Neg' }
    op { name: 'Warp' input_arg { name: 'in' type: DT_FLOAT number_attr: 'N' }
         output_arg { name: 'out' type_list_attr: 'Ts' }
         attr { name: 'N' type: 'int' default_value { i: 2 } }
         attr { name: 'Ts' type: 'list(type)'
                default_value { list { type: [DT_INT32, DT_BOOL, DT_FLOAT] } } } })"),
                       options.custom_ops));
  ASSERT_OK_AND_ASSIGN(const Module declared, ParseGraphDef(text, options));
  EXPECT_EQ(declared.main().Find("w")->op(), Op::kCustom);
  EXPECT_EQ(declared.main().Find("w")->output(1).dtype(), DataType::kBool);

  EXPECT_ERROR(LoadOpList(folder.Write("bad", "op { name: 'Fine' } op { name: 'Warp' }"),
                          options.custom_ops),
               "bad", "Warp");
  EXPECT_EQ(options.custom_ops.Find("Fine"), nullptr);
}

// Widening it one output at a time would take gigabytes.
TEST(Load, AnUnknownOpMayHaveVeryManyOutputs) {
  constexpr int kCount = 60000;
  tf::GraphDef graph = test::Message("node { name: 'a' op: 'Many' } node { name: 'b' op: 'Many' }");
  for (int port = 0; port < kCount; ++port) graph.mutable_node(1)->add_input(Cat("a:", port));
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(graph.SerializeAsString()));
  EXPECT_EQ(module.main().Find("a")->num_outputs(), kCount);
}

TEST(Load, AnOldPlaceholdersEmptyShapeIsUnknown) {
  for (const int version : {21, 22}) {
    const std::string text =
        Cat("node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }",
            "attr { key: 'shape' value { shape {} } } } versions { producer: ", version, " }");
    ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(text));
    EXPECT_EQ(module.main().Find("x")->attr("shape").shape().has_rank(), version > 21);
    EXPECT_EQ(test::Text(test::Saved(module)), test::Text(test::Message(text)));
  }
}

TEST(Load, NodesThatAreAlikeShareAnOperation) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(Input("a") + Input("b")));
  EXPECT_EQ(&module.main().Find("a")->operation(), &module.main().Find("b")->operation());
}

// The weights are holes in a sparse file, so they cost nothing unless they are read.
TEST(Load, TakesAFileOver2GiBButDoesNotSaveOne) {
  constexpr int64_t kCount = int64_t{5} << 27;
  const auto open_field = [](int number, std::string_view start, uint64_t rest) {
    io::FieldWriter length;
    length.AddVarint(number, start.size() + rest);
    std::string bytes = std::move(length).Flatten();
    bytes[0] |= 2;  // The wire type of a field that has a length.
    return bytes.append(start);
  };
  tf::NodeDef node = test::Message(Input("weights")).node(0);
  node.set_op("Const");
  tf::TensorProto tensor;
  tensor.set_dtype(tf::DT_FLOAT);
  tensor.mutable_tensor_shape()->add_dim()->set_size(kCount);
  tf::AttrEntry entry;
  entry.set_key("value");
  const uint64_t size = 4 * kCount;
  std::string head = tensor.SerializeAsString() + open_field(4, "", size);
  head = entry.SerializeAsString() + open_field(2, open_field(8, head, size), size);
  head = open_field(1, node.SerializeAsString() + open_field(5, head, size), size);

  const test::ScratchFolder folder;
  const std::string path = folder.Write("huge.pb", head);
  std::filesystem::resize_file(path, head.size() + size);
  std::ofstream(path, std::ios::app) << test::Message(Neg("y", "'weights'")).SerializeAsString();

  ASSERT_OK_AND_ASSIGN(const Module module, LoadGraphDef(path));
  const Tensor& weights = module.main().Find("y")->input(0).node->attr("value").tensor();
  EXPECT_EQ(weights.num_stored(), kCount);
  EXPECT_ERROR(SaveGraphDef(module, path), "huge.pb", "2 GiB");
}

TEST(Config, ReadsFeedsFetchesAndVariables) {
  ASSERT_OK_AND_ASSIGN(const Config config, ParseConfig(R"(
    feed { id { node_name: 'x' } shape { dim { size: -1 name: 'batch' } dim { size: 3 } }
           name: 'image' type: DT_UINT8 }
    feed { id { node_name: 'flag' } shape {} }
    feed { id { node_name: 'any' } }
    fetch { id { node_name: 'y' output_index: 2 } name: 'scores' }
    fetch { id { node_name: 'z:1' } }
    variable { node_name: 'v' readonly: true })"));
  ASSERT_EQ(config.feeds.size(), 3);
  EXPECT_EQ(config.feeds[0].tensor, "x:0");
  EXPECT_EQ(config.feeds[0].shape, (ShapeSpec{"batch", 3}));
  EXPECT_EQ(config.feeds[0].type, DataType::kUInt8);
  EXPECT_EQ(config.feeds[0].name, "image");
  EXPECT_EQ(config.feeds[1].shape, ShapeSpec::Scalar());
  EXPECT_FALSE(config.feeds[2].shape.has_rank());
  EXPECT_EQ(config.fetches.at(0).tensor, "y:2");
  EXPECT_EQ(config.fetches.at(1).tensor, "z:1");
  EXPECT_TRUE(config.variables.at(0).is_read_only);
}

TEST(Config, RefusesBadEntries) {
  EXPECT_ERROR(ParseConfig("\nfetches {}"), "line 2", "fetches");
  EXPECT_ERROR(ParseConfig("fetch { name: 'y' }"), "fetch 0", "node_name");
  EXPECT_ERROR(ParseConfig("feed { id { node_name: 'x' output_index: -1 } }"), "feed 0", "-1");
  EXPECT_ERROR(ParseConfig("fetch { id { node_name: 'y:1' output_index: 2 } }"), "contradicts");
  EXPECT_ERROR(ParseConfig("feed { id { node_name: 'x' } shape { dim { size: -2 } } }"), "-2");
}

}  // namespace
}  // namespace graft
