#include "graft/analysis/union_find.h"

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace graft {
namespace {

// Sets may be joined while their weight stays within ten.
struct Weight {
  friend std::optional<Weight> Merge(Weight a, Weight b) {
    return a.value + b.value <= 10 ? std::optional(Weight{a.value + b.value}) : std::nullopt;
  }

  int value = 0;
};

TEST(UnionFind, MergesPropertiesOrChangesNothing) {
  UnionFind<Weight> sets;
  const int a = sets.Add({4});
  const int b = sets.Add({5});
  const int c = sets.Add({2});
  EXPECT_TRUE(sets.Union(a, b));
  EXPECT_TRUE(sets.Union(b, a));
  EXPECT_FALSE(sets.Union(c, b));
  EXPECT_NE(sets.Find(a), sets.Find(c));
  EXPECT_EQ(sets.PropertyOf(a).value, 9);
  EXPECT_EQ(sets.PropertyOf(c).value, 2);
}

TEST(UnionFind, AgreesWithRelabelling) {
  constexpr int kCount = 60;
  std::mt19937 random(1);
  UnionFind<> sets(kCount);
  std::vector<int> labels(kCount);
  for (int i = 0; i < kCount; ++i) labels[i] = i;
  for (int round = 0; round < 80; ++round) {
    const int a = random() % kCount;
    const int b = random() % kCount;
    ASSERT_TRUE(sets.Union(a, b));
    std::ranges::replace(labels, int{labels[a]}, int{labels[b]});
    EXPECT_EQ(sets.SizeOf(a), std::ranges::count(labels, labels[a]));
    for (int i = 0; i < kCount; ++i)
      EXPECT_EQ(sets.Find(i) == sets.Find(a), labels[i] == labels[a]);
  }
}

}  // namespace
}  // namespace graft
