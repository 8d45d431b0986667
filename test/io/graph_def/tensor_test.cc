#include "io/graph_def/messages.h"

namespace graft {
namespace {

std::string GraphWith(std::string_view tensor) {
  return Cat("node { name: 'c' op: 'NoOp' attr { key: 'value' value { tensor { ", tensor,
             " } } } }");
}

std::string Vector(std::string_view dtype, int64_t size, std::string_view values) {
  return GraphWith(Cat("dtype: DT_", dtype, " tensor_shape { dim { size: ", size, " } } ", values));
}

const Tensor& TensorOf(const Module& module) {
  return module.main().Find("c")->attr("value").tensor();
}

TEST(TensorProto, ReadsEachEncodingAndWritesItBack) {
  using namespace std::string_view_literals;
  const std::pair<std::string, std::string_view> cases[] = {
      {Vector("FLOAT", 3, "float_val: [1, -2]"), "\0\0\x80\x3f\0\0\0\xc0"sv},
      {Vector("FLOAT", 1, "float_val: [1, -2]"), "\0\0\x80\x3f"sv},
      {Vector("FLOAT", 1000000000000, ""), ""},
      {Vector("DOUBLE", 2, "double_val: 2"), "\0\0\0\0\0\0\0\x40"sv},
      {Vector("COMPLEX64", 2, "scomplex_val: [1, -2]"), "\0\0\x80\x3f\0\0\0\xc0"sv},
      {Vector("INT8", 3, "int_val: [-1, 2]"), "\xff\x02"},
      {Vector("INT32", 2, "int_val: -2"), "\xfe\xff\xff\xff"},
      {Vector("QUINT16", 2, "int_val: 65534"), "\xfe\xff"},
      {Vector("INT64", 2, "int64_val: -2"), "\xfe\xff\xff\xff\xff\xff\xff\xff"},
      {Vector("UINT32", 2, "uint32_val: 4294967294"), "\xfe\xff\xff\xff"},
      {Vector("UINT64", 2, "uint64_val: 18446744073709551614"), "\xfe\xff\xff\xff\xff\xff\xff\xff"},
      {Vector("INT4", 3, "int_val: [3, 1]"), "\3\1"},
      {Vector("BOOL", 3, "bool_val: [false, true]"), "\0\1"sv},
      {Vector("HALF", 2, "half_val: 48129"), "\x01\xbc"},
      {Vector("BFLOAT16", 2, "half_val: 48129"), "\x01\xbc"},
      {Vector("FLOAT8_E5M2", 3, "float8_val: 'ab'"), "ab"},
      {Vector("INT16", 2, "tensor_content: 'abcd' int_val: 7"), "abcd"},
  };
  for (const auto& [text, bytes] : cases) {
    SCOPED_TRACE(text);
    ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(text));
    EXPECT_EQ(TensorOf(module).bytes(), bytes);
    for (const GraphDefFormat format : {GraphDefFormat::kBinary, GraphDefFormat::kText}) {
      ASSERT_OK_AND_ASSIGN(const std::string saved, SerializeGraphDef(module, format));
      ASSERT_OK_AND_ASSIGN(const Module again, ParseGraphDef(saved));
      EXPECT_EQ(TensorOf(again).bytes(), bytes);
      EXPECT_EQ(TensorOf(again).num_elements(), TensorOf(module).num_elements());
    }
  }
}

TEST(TensorProto, ReadsStringsListedOrPacked) {
  for (const char* values :
       {"string_val: ['ab', '', 'c', 'extra']", R"(tensor_content: '\2\0\1abc')"}) {
    ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(Vector("STRING", 3, values)));
    EXPECT_THAT(TensorOf(module).strings(), testing::ElementsAre("ab", "", "c"));
  }
}

TEST(TensorProto, ViewsWeightsInPlace) {
  for (const char* values : {"float_val: [1, 2]", "tensor_content: 'abcdefgh'"}) {
    const SharedBytes file =
        SharedBytes::Own(test::Message(Vector("FLOAT", 2, values)).SerializeAsString());
    ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(file));
    EXPECT_EQ(TensorOf(module).bytes().data(), &file.bytes[file.bytes.size() - 8]);
  }
}

TEST(TensorProto, RefusesWhatDoesNotFit) {
  const std::pair<std::string, std::string_view> cases[] = {
      {Vector("FLOAT", 2, "tensor_content: 'abcd'"), "2 elements, but holds 4 bytes"},
      {Vector("BOOL", 1, "tensor_content: 'x'"), "neither 0 nor 1"},
      {Vector("STRING", 2, R"(tensor_content: '\1\5abc')"), "not 2 strings"},
      {Vector("STRING", 1000000000000, "tensor_content: 'a'"), "strings"},
      {Vector("FLOAT", -1, ""), "-1"},
      {Vector("FLOAT_REF", 1, ""), "dtype"},
      {GraphWith("dtype: DT_FLOAT tensor_shape { unknown_rank: true }"), "rank is unknown"},
  };
  for (const auto& [text, message] : cases) EXPECT_ERROR(ParseGraphDef(text), "'c'", message);
}

}  // namespace
}  // namespace graft
