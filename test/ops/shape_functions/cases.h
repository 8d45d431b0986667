// Tests of shape functions as tables.
#pragma once

#include <initializer_list>
#include <string_view>

namespace graft::test {

// {"MatMul(<batch, 3>, <3, 4>) {transpose_a=false}", "[batch, 4]"}
//
// The call is in the text form, with each operand written in place:
//   <n, 3>  int64<n, 3>     A placeholder, of floats unless a type is given.
//   int32<2>[1, 2]          A constant.
//   shape<n, 3>  size<n>    The int32 vector [n, 3]; the int32 scalar n.
//   HashTableV2() {...}     Another call.
// What is expected is the shape of each output, with `?` for any size that has no name, or else
// "error: " and a part of the message.
struct ShapeCase {
  std::string_view call;
  std::string_view expected;
};

void ExpectShapes(std::initializer_list<ShapeCase> cases);

}  // namespace graft::test
