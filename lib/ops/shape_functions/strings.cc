// Ops on strings.

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

void Substr(ShapeContext& c) { c.SetOutput(0, c.Broadcast(c.Input(0), UnifyInputs(c, 1, 2))); }

// The result is sparse, with a row for each string.
void StringSplit(ShapeContext& c) {
  c.Match("[?], [] -> [n, 2], [n], [2]");
  c.SetOutputValues(2, {c.Input(0, 1)[0], Dim()});
}

// The result is ragged, with a row for each string.
void UnicodeDecode(ShapeContext& c) {
  c.Match("_ -> _, [n], [n]");
  c.SetOutput(0, {Product(c.Input(0)) + 1});
}

constexpr ShapeRow kStringRows[] = {
    {{Op::kAsString, Op::kDecodeBase64, Op::kDecodeCompressed, Op::kEncodeBase64,
      Op::kInternalTensorToHashBucketFast, Op::kStaticRegexFullMatch, Op::kStaticRegexReplace,
      Op::kStringLength, Op::kStringLower, Op::kStringStrip, Op::kStringToHashBucket,
      Op::kStringToHashBucketFast, Op::kStringToHashBucketStrong, Op::kStringToNumber,
      Op::kStringUpper, Op::kUnicodeScript, Op::kUnicodeTranscode},
     Unchanged},
    {{Op::kRegexFullMatch, Op::kRegexReplace}, "s, [], [] -> s"},
    {{Op::kStringFormat}, ScalarOutputs},
    {{Op::kSubstr}, Substr},
    {{Op::kStringSplit, Op::kStringSplitV2}, StringSplit},
    {{Op::kStringNGrams}, "[?], [n] -> [?], [n]"},
    {{Op::kUnicodeDecode, Op::kUnicodeDecodeWithOffsets}, UnicodeDecode},
    {{Op::kFingerprint}, "[n, ...], [] -> [n, 8]"},
};

}  // namespace

ShapeFamily StringShapes() { return kStringRows; }

}  // namespace graft::shape_functions
