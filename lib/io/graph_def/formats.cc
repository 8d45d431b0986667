#include "io/graph_def/formats.h"

#include <algorithm>
#include <climits>
#include <string>

#include "absl/strings/ascii.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "graft/support/status.h"
#include "io/graph_def/field_reader.h"
#include "support/strings.h"

namespace graft::io {
namespace {

using google::protobuf::io::ArrayInputStream;

constexpr size_t kSniffedBytes = 4096;
constexpr int kMaxMessageDepth = 100;  // What protobuf allows a binary message.

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
#else
  void AddError(int line, int column, const std::string& message) override {
#endif
    status.Update(InvalidArgument("line ", line + 1, ", column ", column + 1, ": ", message));
  }

  absl::Status status;
};

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

// A binary message soon has a tag or a length below the space; its first byte may be a line feed.
// It is never a letter, so text with a stray control character gets an error that gives the line.
bool IsText(std::string_view bytes) {
  if (!bytes.empty() && (absl::ascii_islower(bytes[0]) || bytes[0] == '#')) return true;
  return std::ranges::none_of(bytes.substr(0, kSniffedBytes), [](unsigned char byte) {
    return byte < '\t' || (byte > '\r' && byte < ' ');
  });
}

absl::Status ParseText(std::string_view text, google::protobuf::Message& message,
                       UnknownFields unknown_fields) {
  if (text.size() > INT_MAX) return LimitExceeded("only a binary file may be over 2 GiB");
  text = WithoutByteOrderMark(text);
  ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxMessageDepth);
  parser.AllowUnknownField(unknown_fields == UnknownFields::kSkip);
  parser.AllowPartialMessage(
      true);  // Spares a search for required fields, of which there are none.
  if (!parser.Parse(&input, &message))
    error.status.Update(InvalidArgument("the text is malformed"));
  return error.status;
}

std::string FirstWord(std::string_view text) {
  text = WithoutByteOrderMark(text);
  ArrayInputStream input(text.data(), static_cast<int>(std::min<size_t>(text.size(), INT_MAX)));
  FirstError ignored;
  google::protobuf::io::Tokenizer tokenizer(&input, &ignored);
  tokenizer.set_comment_style(google::protobuf::io::Tokenizer::SH_COMMENT_STYLE);
  return tokenizer.Next() ? tokenizer.current().text : "";
}

struct Lookalike {
  std::string_view magic;
  std::string_view what;
  size_t offset = 0;
};

constexpr Lookalike kLookalikes[] = {
    {"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the real file"},
    {"<", "an HTML or XML web page; the download went wrong"},
    {"{", "JSON, not protobuf's text form"},
    {"PK\x03\x04", "a zip archive or a .keras file; unpack it, or export a SavedModel"},
    {"\x1f\x8b", "compressed with gzip; unpack it first"},
    {"\x89HDF", "a Keras HDF5 file; export a SavedModel"},
    {"TFL3", "a TensorFlow Lite model", 4},
    {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
    {"model_checkpoint_path", "a list of checkpoints; the graph is in a .meta file beside it"},
};

}  // namespace

absl::StatusOr<SharedBytes> ReadNonEmptyFile(const std::string& path) {
  GRAFT_ASSIGN_OR_RETURN(SharedBytes contents, ReadFile(path));
  if (contents.bytes.empty()) return InvalidArgument(path, ": the file is empty");
  return contents;
}

ModelFormat DetectModelFormat(std::string_view bytes) {
  if (IsText(bytes)) {
    const std::string word = FirstWord(bytes);
    if (word == "saved_model_schema_version" || word == "meta_graphs") {
      return ModelFormat::kSavedModel;
    }
    return word == "meta_info_def" || word == "graph_def" ? ModelFormat::kMetaGraphDef
                                                          : ModelFormat::kGraphDef;
  }
  if (bytes.starts_with("\x08\x01\x12")) return ModelFormat::kSavedModel;  // Schema version 1.
  // The path 2.1.2 is the op of a MetaGraphDef's first node, and is unused in a GraphDef.
  const std::string_view op = LeadingField(LeadingField(LeadingField(bytes, 2), 1), 2);
  return op.empty() ? ModelFormat::kGraphDef : ModelFormat::kMetaGraphDef;
}

absl::Status ExplainFailure(const absl::Status& status, std::string_view bytes) {
  if (status.ok()) return status;
  const std::string_view start = WithoutByteOrderMark(bytes.substr(0, kSniffedBytes));
  const std::string_view trimmed = ToStd(absl::StripLeadingAsciiWhitespace(ToAbsl(start)));
  for (const Lookalike& other : kLookalikes) {
    const std::string_view head = IsText(start) ? trimmed : start;
    if (head.substr(std::min(other.offset, head.size())).starts_with(other.magic)) {
      return InvalidArgument("this is ", other.what);
    }
  }
  return status;
}

absl::StatusOr<SharedBytes> AsBinary(const SharedBytes& contents,
                                     const google::protobuf::Message& prototype,
                                     UnknownFields unknown_fields) {
  if (!IsText(contents.bytes)) return contents;
  google::protobuf::Arena arena;
  google::protobuf::Message& message = *prototype.New(&arena);
  GRAFT_RETURN_IF_ERROR(ParseText(contents.bytes, message, unknown_fields));
  if (message.ByteSizeLong() > INT_MAX) return LimitExceeded("only binary may be over 2 GiB");
  return SharedBytes::Own(message.SerializeAsString());
}

absl::Status ParseMessage(std::string_view bytes, google::protobuf::Message& message) {
  return ExplainFailure(IsText(bytes) ? ParseText(bytes, message, UnknownFields::kRefuse)
                                      : MergeBinary(bytes, message),
                        bytes);
}

}  // namespace graft::io
