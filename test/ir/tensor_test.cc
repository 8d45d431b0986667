#include "graft/ir/tensor.h"

#include <cmath>

#include "graft/ir/float16.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using testing::ElementsAre;

TEST(Tensor, RepeatsItsLastStoredElement) {
  EXPECT_THAT(Tensor::Of<int32_t>({2, 2}, {1, 2}).ToIntegers(), ElementsAre(1, 2, 2, 2));
  EXPECT_THAT(Tensor::Of<int8_t>({3}, {}).ToIntegers(), ElementsAre(0, 0, 0));

  const Tensor huge = Tensor::Of<float>({40'000'000, 64}, {0.5F});
  EXPECT_EQ(huge.bytes().size(), 4);
  EXPECT_EQ(huge.GetReal(huge.num_elements() - 1), 0.5);

  int16_t expanded[3];
  Tensor::Of<int16_t>({3}, {7, -1}).ExpandInto(std::as_writable_bytes(std::span(expanded)));
  EXPECT_THAT(expanded, ElementsAre(7, -1, -1));
}

TEST(Tensor, EqualityIgnoresHowElementsAreStored) {
  const Tensor short_form = Tensor::Of<int32_t>({3}, {1, 2});
  EXPECT_EQ(short_form, Tensor::Vector<int32_t>({1, 2, 2}));
  EXPECT_EQ(AttrValue(short_form).Hash(), AttrValue(Tensor::Vector<int32_t>({1, 2, 2})).Hash());
  EXPECT_NE(short_form, Tensor::Vector<int32_t>({1, 2, 3}));
  EXPECT_EQ(Tensor::Of<float>({2}, {}), Tensor::Of<float>({2}, {0}));
  EXPECT_NE(Tensor::Scalar(0.0F), Tensor::Scalar(-0.0F));
  EXPECT_EQ(*Tensor::FromStrings(Sizes{2}, {"a"}), *Tensor::FromStrings(Sizes{2}, {"a", "a"}));
  EXPECT_NE(*Tensor::FromStrings(Sizes{1}, {"a"}), *Tensor::FromStrings(Sizes{1}, {"b"}));
}

TEST(Tensor, ReadsAnUnalignedView) {
  const std::string bytes("?\x02\0\0\0", 5);
  ASSERT_OK_AND_ASSIGN(const Tensor view, Tensor::View(DataType::kInt32, {},
                                                       std::string_view(bytes).substr(1), nullptr));
  EXPECT_EQ(view.GetInteger(0), 2);
}

TEST(Tensor, RefusesImpossibleShapes) {
  constexpr int64_t kBig = int64_t{1} << 40;
  EXPECT_ERROR(CountElements(Sizes{2, -1}), "negative");
  EXPECT_ERROR(CountElements(Sizes{kBig, 0, kBig}), "64 bits");
  EXPECT_ERROR(CountElements(Sizes(255, 1)), "rank");
  EXPECT_ERROR(Tensor::FromBytes(DataType::kFloat, Sizes{1}, "12345678"), "do not fit");
  EXPECT_ERROR(Tensor::Scalar(1).Reshaped(Sizes{2}), "cannot reshape");
}

TEST(Float16, EveryValueSurvivesWideningAndTiesGoToEven) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    if (!std::isnan(HalfToFloat(bits))) {
      ASSERT_EQ(FloatToHalf(HalfToFloat(bits)), bits);
    }
    if (!std::isnan(BFloat16ToFloat(bits))) {
      ASSERT_EQ(FloatToBFloat16(BFloat16ToFloat(bits)), bits);
    }
  }
  EXPECT_EQ(HalfToFloat(0x3c00), 1);
  EXPECT_EQ(HalfToFloat(0x7bff), 65504);
  EXPECT_EQ(HalfToFloat(1), 0x1p-24F);
  EXPECT_EQ(HalfToFloat(FloatToHalf(2049)), 2048);
  EXPECT_EQ(HalfToFloat(FloatToHalf(2051)), 2052);
  EXPECT_TRUE(std::isinf(HalfToFloat(FloatToHalf(65520))));
  EXPECT_EQ(BFloat16ToFloat(FloatToBFloat16(257)), 256);
  EXPECT_TRUE(std::isnan(BFloat16ToFloat(FloatToBFloat16(std::nanf("")))));
}

}  // namespace
}  // namespace graft
