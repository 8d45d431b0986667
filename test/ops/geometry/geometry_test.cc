#include "helpers/expect.h"
#include "ops/geometry/axes.h"
#include "ops/geometry/einsum.h"
#include "ops/geometry/strided_slice.h"
#include "ops/geometry/window.h"

namespace graft::geometry {
namespace {

using testing::ElementsAre;

TEST(AxesTest, NormalizesAndBroadcasts) {
  EXPECT_EQ(NormalizeAxis(-3, 3).value(), 0);
  EXPECT_ERROR(NormalizeAxis(3, 3), "axis 3", "rank 3");
  EXPECT_ERROR(NormalizePermutation(Sizes{1, -1}, 2), "twice");
  EXPECT_THAT(BroadcastSizes(Sizes{1, 3}, Sizes{2, 0, 1}).value(), ElementsAre(2, 0, 3));
  EXPECT_ERROR(BroadcastSizes(Sizes{2}, Sizes{0}), "[2] and [0]");
  EXPECT_THAT(BroadcastStrides(Sizes{2, 1, 3}, 4), ElementsAre(0, 3, 0, 1));
}

TEST(StridedSliceTest, SpellsOutTheEllipsis) {
  Module module;
  // x[None, ..., -1] on [2, 3, 4].
  ASSERT_OK_AND_ASSIGN(const Operation* slice,
                       module.MakeOperation(Op::kStridedSlice, {{"T", DataType::kFloat},
                                                                {"Index", DataType::kInt32},
                                                                {"new_axis_mask", 1},
                                                                {"ellipsis_mask", 2},
                                                                {"shrink_axis_mask", 4}}));
  ASSERT_OK_AND_ASSIGN(
      const StaticSlice resolved,
      ResolveStridedSlice(*slice, Sizes{2, 3, 4}, Sizes{0, 0, -1}, Sizes{0, 0, 0}, Sizes{1, 1, 1}));
  EXPECT_THAT(resolved.result_sizes, ElementsAre(1, 2, 3));
  EXPECT_EQ(resolved.ranges[2], (SliceRange{3, 1, 1}));
  EXPECT_ERROR(DecodeSubscripts(*slice, 3, 0), "too many");
}

TEST(StridedSliceTest, ClampsRangesAsPythonDoes) {
  const Subscript range = {Subscript::Kind::kRange, true, true, 0, 0};
  const struct {
    int64_t begin, end, stride;
    SliceRange expected;
  } cases[] = {
      {1, 100, 2, {1, 2, 2}},
      {-100, -1, 1, {0, 1, 4}},
      {100, -100, -2, {4, -2, 3}},
      {3, 3, 1, {}},
      {1, 3, -1, {}},
      {INT64_MIN, INT64_MAX, INT64_MAX, {0, 1, 1}},
      {INT64_MAX, INT64_MIN, INT64_MIN, {4, 1, 1}},
  };
  for (const auto& [begin, end, stride, expected] : cases) {
    EXPECT_EQ(ResolveSubscript(range, 5, begin, end, stride).value(), expected)
        << begin << ':' << end;
  }
  EXPECT_ERROR(ResolveSubscript(range, 5, 0, 5, 0), "zero");
}

TEST(WindowTest, PlacesEachKindOfPadding) {
  const WindowAxis dilated = {.size = 3, .stride = 2, .dilation = 2};
  EXPECT_EQ(PlaceWindow(dilated, Padding::kSame, 8).value(), (Placement{4, 1, 2}));
  EXPECT_EQ(PlaceWindow(dilated, Padding::kValid, 8).value(), (Placement{2, 0, 0}));
  EXPECT_EQ(PlaceWindow({.size = 3, .pad_before = 2}, Padding::kExplicit, 4).value(),
            (Placement{4, 2, 0}));
  EXPECT_EQ(PlaceWindow({.stride = 3}, Padding::kSame, 3).value(), (Placement{1, 0, 0}));
  EXPECT_ERROR(PlaceWindow(dilated, Padding::kValid, 1), "does not fit");
}

TEST(WindowTest, ReadsAttributesByLayout) {
  Module module;
  ASSERT_OK_AND_ASSIGN(
      const Operation* pool,
      module.MakeOperation(Op::kMaxPool, {{"ksize", AttrValue::Ints({1, 1, 2, 3})},
                                          {"strides", AttrValue::Ints({1, 1, 4, 5})},
                                          {"padding", "SAME"},
                                          {"data_format", "NCHW"}}));
  ASSERT_OK_AND_ASSIGN(const Window window, ReadWindow(*pool, 4));
  EXPECT_EQ(window.spatial(1), (WindowAxis{.size = 3, .stride = 5}));
  EXPECT_TRUE(window.is_spatial());
  EXPECT_ERROR(ReadWindow(*pool, 4, Sizes{1, 1, 1, 1}, Sizes{1, 1, 0, 1}), "strides");
}

TEST(EinsumTest, AlignsEllipsesAtTheEnd) {
  ASSERT_OK_AND_ASSIGN(const Einsum einsum, ParseEinsum("...ij,j...->...i", std::array{4, 2}));
  EXPECT_THAT(einsum.inputs, ElementsAre(Labels{0, 1, 2, 3}, Labels{3, 1}));
  EXPECT_THAT(einsum.output, ElementsAre(0, 1, 2));
  EXPECT_EQ(einsum.num_broadcast_labels, 2);
  for (const std::string_view bad : {"ij", "ij->k", "i->i", "...i->i", "i.j->i", "i,j->i"}) {
    EXPECT_ERROR(ParseEinsum(bad, std::array{2}), bad);
  }
}

}  // namespace
}  // namespace graft::geometry
