#include "ops/shape_functions/context/algebra.h"

#include <algorithm>
#include <random>
#include <vector>

#include "analysis/shape_refiner/shape_text.h"
#include "helpers/expect.h"
#include "ops/shape_functions/context/symbol_pool.h"

namespace graft::internal {
namespace {

class AlgebraTest : public testing::Test {
 protected:
  SymbolPool pool_;
  const Dim a_ = pool_.NamedSize("a", {});
  const Dim b_ = pool_.NamedSize("b", {});
};

TEST_F(AlgebraTest, SimplifiesToOneForm) {
  const std::pair<Dim, std::string_view> cases[] = {
      {(a_ + b_) * (a_ - b_), "a*a-b*b"},
      {(b_ * a_ * 3) + 1, "3*a*b+1"},
      {FloorDiv((a_ * a_) - (b_ * b_), a_ + b_), "a-b"},
      {CeilDiv(CeilDiv(a_, 2), 2), "floor((a+3)/4)"},
      {FloorDiv((a_ * 6) + 9, 3), "2*a+3"},
      {a_ + FloorMod(-a_, 4), "4*floor((a+3)/4)"},
      {Quotient(a_ * b_ * 6, a_ * 4), "((3*b)/2)"},
      {Quotient(a_, 4) * 8, "2*a"},
      {Min(Min(b_, 7), Min(a_ + b_, 9)), "min(7,b)"},
      {Max(a_, 0), "a"},
      {BroadcastOf(BroadcastOf(b_, a_), a_), "broadcast(a,b)"},
      {BroadcastOf(a_, Min(a_, 512)), "a"},
      {BroadcastOf(a_, a_ * b_), "a*b"},
      {a_ * FloorDiv(a_, Max(a_, 1)), "a"},
  };
  for (const auto& [dim, text] : cases) EXPECT_EQ(ToString(dim), text);
}

TEST_F(AlgebraTest, WhatOverflowsOrGrowsTooLargeIsBlank) {
  EXPECT_TRUE((Dim(INT64_MAX) + 1).is_blank());
  EXPECT_TRUE((a_ * INT64_MAX * 2).is_blank());
  EXPECT_TRUE(FloorDiv(INT64_MIN, -1).is_blank());
  EXPECT_TRUE(FloorDiv(a_, 0).is_blank());
  Dim power = a_;
  for (int i = 0; i < kMaxDegree; ++i) power = power * a_;
  EXPECT_TRUE(power.is_blank());
  EXPECT_FALSE(ProvablyEqual(power, power));
  EXPECT_EQ(Dim(INT64_MIN).value(), INT64_MIN);
}

TEST_F(AlgebraTest, NoNameCanPassForAnotherDim) {
  const Dim unnamed = pool_.NewSymbol(SymbolKind::kSize, {});
  for (const Dim dim : {a_ * b_, unnamed, Dim(3), Min(a_, b_), pool_.NamedSize("x'y", {})}) {
    EXPECT_NE(ToString(pool_.NamedSize(ToString(dim), {})), ToString(dim));
  }
}

TEST_F(AlgebraTest, ALongChainOfEqualitiesDoesNotOverflowTheStack) {
  std::vector<Dim> symbols(30'000);
  for (Dim& symbol : symbols) symbol = pool_.NewSymbol(SymbolKind::kSize, {});
  for (size_t i = symbols.size() - 1; i > 0; --i) pool_.LearnEqual(symbols[i], symbols[i - 1]);
  EXPECT_TRUE(Precedes(pool_.Resolve(symbols.back()), symbols.back()));
  EXPECT_EQ(pool_.Resolve(symbols[10]), symbols[0]);
}

// Every expression is built twice: from symbols, and from the numbers that they stand for.
TEST_F(AlgebraTest, AgreesWithArithmeticOnNumbers) {
  using Function = Dim (*)(Dim, Dim);
  const Function functions[] = {[](Dim x, Dim y) { return x + y; },
                                [](Dim x, Dim y) { return x - y; },
                                [](Dim x, Dim y) { return x * y; },
                                FloorDiv,
                                CeilDiv,
                                FloorMod,
                                Min,
                                Max};
  const Dim v = pool_.NewSymbol(SymbolKind::kValue, {});
  std::mt19937 random(1);
  const auto below = [&](size_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int round = 0; round < 1500; ++round) {
    std::vector<Dim> numbers = {below(9), below(9), below(13) - 6, below(4) + 1, below(9) - 4};
    std::vector<Dim> dims = {a_, b_, v, numbers[3], numbers[4]};
    const test::SymbolValues values = {
        {"a", numbers[0].value()}, {"b", numbers[1].value()}, {ToString(v), numbers[2].value()}};
    for (int step = 0; step < 6; ++step) {
      const Function function = functions[below(std::size(functions))];
      const int64_t x = below(dims.size()), y = below(dims.size());
      if (ProvablyAtLeast(dims[x], dims[y])) {
        ASSERT_GE(numbers[x].value(), numbers[y].value()) << Cat(dims[x], " >= ", dims[y]);
      }
      const Dim number = function(numbers[x], numbers[y]);
      const Dim dim = function(dims[x], dims[y]);
      if (number.is_blank() || dim.is_blank()) continue;
      ASSERT_EQ(test::Substitute(dim, values), number.value()) << Cat(dim, " of ", Join(dims));
      numbers.push_back(number);
      dims.push_back(dim);
    }
  }
}

}  // namespace
}  // namespace graft::internal
