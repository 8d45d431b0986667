// Random graphs compute the same values and writes before and after they are encapsulated.
#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "graft/ir/verifier.h"
#include "graft/passes/encapsulate.h"
#include "helpers/expect.h"
#include "helpers/interpreter.h"

namespace graft {
namespace {

// Writes random text. Every value is an int32 scalar, and the accesses to `v` form one chain.
class ProgramWriter {
 public:
  explicit ProgramWriter(uint32_t seed) : random_(seed) {}

  std::string Program() {
    const std::string body = Block({"t"}, 8, false);
    std::string text = Cat("func f(v: resource, t: int32) {\n", body, "return ", last_value_,
                           last_access_.empty() ? "" : ", ^", last_access_, "\n}\n");
    text += "x = _Arg() {T=int32, index=0}\nv = VarHandleOp() {dtype=int32, shape=<>}\n";
    text += Block({"x"}, 25, true);
    return Cat(text, "y = _Retval(", last_value_, After(), ") {index=0}\n");
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  std::string After() const { return last_access_.empty() ? "" : ", ^" + last_access_; }

  std::string Block(std::vector<std::string> values, int steps, bool is_top_level) {
    last_access_.clear();
    std::string text;
    for (int step = 0; step < steps; ++step) {
      const std::string name = Cat("n", step);
      const std::string a = values[values.size() - 1 - Below(std::min<size_t>(values.size(), 3))];
      const std::string b = values[Below(values.size())];
      const int choice = Below(is_top_level ? 12 : 9);
      Append(text, Statement(choice, name, a, b), "\n");
      if (choice <= 1 || choice == 9) last_access_ = name;
      if (choice != 0) values.push_back(name);
    }
    last_value_ = values.back();
    return text;
  }

  std::string Statement(int choice, const std::string& n, const std::string& a,
                        const std::string& b) {
    switch (choice) {
      case 0:
        return Cat(n, " = AssignAddVariableOp(v, ", a, After(), ")");
      case 1:
        return Cat(n, " = ReadVariableOp(v", After(), ") {dtype=int32}");
      case 2:
        return Cat(n, " = Const(", Below(3) == 0 ? "^" + b : "", ") {value=int32<>[", Below(9),
                   "]}");
      case 3:
      case 4:
        return Cat(n, " = Maximum(", a, ", ", b, ")");
      case 5:
        return Cat(n, " = Neg(", a, ", ^", b, ")", Below(4) == 0 ? " pinned" : "");
      case 9:
        return Cat(n, " = f(v, ", a, After(), ")");
      case 10:
        return Conditional(n, a, b);
      case 11:
        return Loop(n, a, b);
      default:
        return Cat(n, " = Sub(", a, ", ", b, ")");
    }
  }

  static std::string Conditional(const std::string& n, const std::string& a, const std::string& b) {
    return absl::Substitute(R"(
      $0/p = Less($1, $2)
      $0/s = Switch($1, $0/p)
      $0/no = Neg($0/s)
      $0/k = Const() {value=int32<>[3]}
      $0/yes = Mul($0/s:1, $0/k)
      $0 = Merge($0/no, $0/yes))",
                            n, a, b);
  }

  // Subtracts `b` from `a` twice.
  static std::string Loop(const std::string& n, const std::string& a, const std::string& b) {
    return absl::Substitute(R"(
      $0/two = Const() {value=int32<>[2]}
      $0/start = Enter($0/two) {frame_name='$0'}
      $0/first = Enter($1) {frame_name='$0'}
      $0/step = Enter($2) {frame_name='$0', is_constant=true}
      $0/i = Merge($0/start, $0/next_i)
      $0/t = Merge($0/first, $0/next_t)
      $0/zero = Const(^$0/i) {value=int32<>[0]}
      $0/more = Greater($0/i, $0/zero)
      $0/go = LoopCond($0/more)
      $0/si = Switch($0/i, $0/go)
      $0/st = Switch($0/t, $0/go)
      $0/pivot = Identity($0/si:1)
      $0/one = Const(^$0/pivot) {value=int32<>[1]}
      $0/less = Sub($0/pivot, $0/one)
      $0/moved = Sub($0/st:1, $0/step)
      $0/next_i = NextIteration($0/less)
      $0/next_t = NextIteration($0/moved)
      $0 = Exit($0/st))",
                            n, a, b);
  }

  std::mt19937 random_;
  std::string last_access_;
  std::string last_value_;
};

TEST(EncapsulateProperties, KeepValuesAndWrites) {
  size_t num_outlined = 0;
  for (uint32_t seed = 0; seed < 96; ++seed) {
    const std::string program = ProgramWriter(seed).Program();
    SCOPED_TRACE(program);
    Module module = test::Parse(program);
    const test::RunOptions run = {.arguments = {Tensor::Scalar(static_cast<int32_t>(seed % 7))},
                                  .variables = {{"v", Tensor::Scalar(int32_t{1})}},
                                  .seed = seed};
    ASSERT_OK_AND_ASSIGN(const test::RunResult before, test::Interpret(module.main(), run));

    const SegmentOptions options = {.is_candidate =
                                        [&](const Node& node) {
                                          return node.op() != Op::kMaximum &&
                                                 ((seed & 1) != 0 || !IsCall(node.op()));
                                        },
                                    .minimum_segment_size = 1,
                                    .keep_connected = (seed & 2) != 0};
    ASSERT_OK_AND_ASSIGN(
        const std::vector<OutlinedSegment> outlined,
        (seed & 4) != 0 ? Encapsulate(module, {.backends = {options}})
                        : OutlineSegments(module.main(), *SegmentGraph(module.main(), options)));
    num_outlined += outlined.size();
    ASSERT_OK(Verify(module));
    ASSERT_OK_AND_ASSIGN(const test::RunResult after, test::Interpret(module.main(), run));
    ASSERT_EQ(after, before) << Print(module);
  }
  EXPECT_GT(num_outlined, 300U);
}

}  // namespace
}  // namespace graft
