// Like nodes with like inputs share their inference, but only where nothing else tells them apart.
#include "analysis/shape_refiner/shape_text.h"
#include "helpers/expect.h"

namespace graft {
namespace {

// Small graphs share nothing, so `text` comes after many other nodes.
void ExpectInLargeGraph(std::string_view text,
                        std::initializer_list<test::ExpectedShape> expected) {
  std::string graph = "filler = Placeholder() {dtype=float, shape=<2, 2>}\n";
  for (int i = 0; i < 200; ++i) Append(graph, "filler_", i, " = MatMul(filler, filler)\n");
  test::ExpectRefined(Cat(graph, text), expected);
}

TEST(RepetitionTest, TellsValuesApart) {
  ExpectInLargeGraph(R"(
    x = Placeholder() {dtype=float, shape=<batch, seq>}
    sizes = Shape(x)
    zero = Const() {value=int32<>[0]}
    first = Const() {value=int32<1>[0]}
    second = Const() {value=int32<1>[1]}
    one = Const() {value=float<>[1]}
    a = GatherV2(sizes, first, zero)
    b = GatherV2(sizes, second, zero)
    c = GatherV2(sizes, first, zero)
    of_a = Fill(a, one)
    of_b = Fill(b, one)
    of_c = Fill(c, one))",
                     {{"of_a", "[batch]"}, {"of_b", "[seq]"}, {"of_c", "[batch]"}});
}

TEST(RepetitionTest, LearnsFromTheNodeThatIsSureToRun) {
  ExpectInLargeGraph(R"(
    x = Placeholder() {dtype=float, shape=<2, ?>}
    w = Const() {value=float<3, 4>[1]}
    unused = MatMul(x, w)
    used = MatMul(x, w)
    result = _Retval(used) {index=0})",
                     {{"x", "[2, 3]"}});
}

TEST(RepetitionTest, UsesWhatWasLearntInBetween) {
  ExpectInLargeGraph(R"(
    x = Placeholder() {dtype=float, shape=<n>}
    sizes = Shape(x)
    five = Const() {value=int32<1>[5]}
    start = Const() {value=int32<1>[0]}
    one = Const() {value=float<>[1]}
    before = Minimum(sizes, five)
    at_least_five = Slice(x, start, five)
    after = Minimum(sizes, five)
    filled = Fill(after, one))",
                     {{"filled", "[5]"}});
}

}  // namespace
}  // namespace graft
