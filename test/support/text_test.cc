#include "graft/support/text.h"

#include "helpers/expect.h"

namespace graft {
namespace {

TEST(Cat, TakesTextNumbersAndWhateverHasToString) {
  EXPECT_EQ(Cat("a", std::string_view("b"), 'c', -1, size_t{2}, 0.5, DataType::kInt32),
            "abc-120.5int32");
  EXPECT_EQ(Join(std::vector{1, 2, 3}, "x"), "1x2x3");
}

TEST(DidYouMean, SuggestsOnlyWhatIsNear) {
  const std::string_view names[] = {"input_image", "head/probabilities", "dense/kernel",
                                    "dense/bias"};
  EXPECT_EQ(DidYouMean("input_imgae", names), "; did you mean 'input_image'?");
  EXPECT_EQ(DidYouMean("DENSE/BIAS", names), "; did you mean 'dense/bias'?");
  EXPECT_EQ(DidYouMean("probabilities", names), "; did you mean 'head/probabilities'?");
  EXPECT_EQ(DidYouMean("import/dense/kernel", names), "; did you mean 'dense/kernel'?");
  EXPECT_EQ(DidYouMean("logits", names), "");
  EXPECT_EQ(DidYouMean("", names), "");
}

TEST(WithContext, KeepsTheCodeAndLeavesSuccessAlone) {
  EXPECT_EQ(WithContext(NotFound("no ", 3), "file ", 'f'), absl::NotFoundError("file f: no 3"));
  EXPECT_EQ(*WithContext(absl::StatusOr<int>(4), "file"), 4);
}

}  // namespace
}  // namespace graft
