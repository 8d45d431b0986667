// The tokens and literals that op signatures and the text form share.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graft/ir/attributes.h"

namespace graft {

// Reads one line. After the first error every read gives an empty value, so callers check once.
class TextReader {
 public:
  explicit TextReader(std::string_view text) : rest_(text) {}

  const absl::Status& status() const { return status_; }
  void Fail(std::string_view expected);

  // At the end of the line or at a comment.
  bool AtEnd();
  bool Peek(std::string_view token);
  bool Take(std::string_view token);
  void Expect(std::string_view token);
  // Takes a whole word only.
  bool TakeWord(std::string_view word);

  std::string_view Word();  // Letters, digits and underscores.
  std::string Name();       // Of a node or function: bare, or quoted if it has other characters.
  std::string String();
  int64_t Integer();
  DataType Type();
  ShapeSpec Shape(std::string_view open = "<", std::string_view close = ">");
  AttrValue Value();
  AttrList Attrs();  // {name=value, ...}

  // Calls `read_item` for each comma-separated item between the two tokens.
  void List(std::string_view open, std::string_view close, absl::FunctionRef<void()> read_item);

 private:
  std::string_view TakeWhile(bool (*belongs)(char));
  double Real();
  AttrValue Number();
  Tensor TensorOf(DataType dtype);
  AttrValue ListValue();

  std::string_view rest_;
  absl::Status status_;
  int depth_ = 0;
};

bool IsNameCharacter(char c);

}  // namespace graft
