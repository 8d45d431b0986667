#include "io/graph_def/attr_reader.h"
#include "io/graph_def/messages.h"

namespace graft {
namespace {

using namespace std::string_literals;

absl::StatusOr<AttrValue> Decoded(std::string encoding) {
  const SharedBytes bytes = SharedBytes::Own(std::move(encoding));
  return io::DecodeAttrValue(bytes.bytes, bytes.owner);
}

std::string Encoded(const std::string& text) {
  tf::AttrValue message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message.SerializeAsString();
}

TEST(AttrValue, ReadsEachKindAsProtobufWritesIt) {
  const std::pair<std::string, AttrValue> cases[] = {
      {"i: -3", -3},
      {"f: 0.5", 0.5},
      {"b: false", false},
      {"type: DT_FLOAT_REF", WithRef(DataType::kFloat)},
      {"s: ''", ""},
      {"shape {}", ShapeSpec::Scalar()},
      {"shape { unknown_rank: true }", ShapeSpec()},
      {"shape { dim { size: -7 name: 'n' } dim {} dim { size: 300 } }", ShapeSpec{"n", 0, 300}},
      {"tensor { dtype: DT_INT32 int_val: -1 }", Tensor::Scalar(-1)},
      {"func { name: 'f' attr { key: 'g' value { func { name: 'g' } } } }",
       FunctionRef{"f", {{"g", FunctionRef{"g"}}}}},
      {"list {}", AttrValue::EmptyList()},
      {"list { i: [1, -1, 300] }", AttrValue::Ints({1, -1, 300})},
      {"list { f: [1, 2.5] }", std::vector<float>{1, 2.5}},
      {"list { b: [true, false] }", std::vector<bool>{true, false}},
      {"list { type: [DT_BOOL, DT_HALF] }", std::vector{DataType::kBool, DataType::kHalf}},
      {"list { s: ['', 'a'] }", std::vector<std::string>{"", "a"}},
      {"list { shape {} shape { dim { size: 2 } } }",
       std::vector<ShapeSpec>{ShapeSpec::Scalar(), {2}}},
      {"list { tensor { dtype: DT_FLOAT float_val: 2 } }", std::vector{Tensor::Scalar(2.0F)}},
      {"list { func { name: 'f' } func {} }", std::vector<FunctionRef>{{"f"}, {""}}},
  };
  for (const auto& [text, expected] : cases) {
    ASSERT_OK_AND_ASSIGN(const AttrValue value, Decoded(Encoded(text)));
    EXPECT_EQ(value, expected) << text << " gave " << ToString(value);
  }
}

TEST(AttrValue, ReadsWhatOtherWritersMayWrite) {
  const std::string unknown_field = "\xa0\x06\x01";
  const std::pair<std::string, AttrValue> cases[] = {
      {Encoded("i: 1") + Encoded("s: 'last'"), "last"},
      {Encoded("list { i: 1 }") + Encoded("list { i: 2 }"), AttrValue::Ints({1, 2})},
      {unknown_field + Encoded("b: true"), true},
      // Lists: one by one and then packed, floats one by one, and an empty pack of another kind.
      {"\x0a\x06\x18\x01\x1a\x02\x02\x03", AttrValue::Ints({1, 2, 3})},
      {"\x0a\x05\x25\x00\x00\x80\x3f"s, std::vector<float>{1}},
      {"\x0a\x04\x22\x00\x18\x07"s, AttrValue::Ints({7})},
  };
  for (const auto& [encoding, expected] : cases) {
    ASSERT_OK_AND_ASSIGN(const AttrValue value, Decoded(encoding));
    EXPECT_EQ(value, expected) << ToString(expected) << " came as " << ToString(value);
  }
}

TEST(AttrValue, CarriesWhatItCannotRead) {
  for (const std::string& encoding : {""s, Encoded("type: 77"), Encoded("list { type: [1, 77] }"),
                                      Encoded("list { s: 'a' i: 1 }"), "\xa0\x06\x01"s}) {
    ASSERT_OK_AND_ASSIGN(const AttrValue value, Decoded(encoding));
    EXPECT_EQ(value, AttrValue::Opaque(encoding));
  }
}

TEST(AttrValue, RefusesWhatIsCutShort) {
  for (const std::string encoding :
       {"\x0a\x05", "\x0a\x03\x1a\x01\x80", "\x0a\x03\x22\x01\x01", "\x3a\x02\x12\x05"}) {
    EXPECT_TRUE(absl::IsDataLoss(Decoded(encoding).status()));
  }
}

}  // namespace
}  // namespace graft
