// Small files that stand for very large modules.
#include "graft/ir/limits.h"
#include "graft/ir/verifier.h"
#include "io/graph_def/messages.h"

namespace graft {
namespace {

constexpr std::string_view kExpands = "more nodes, inputs and outputs than it has bytes";

absl::Status LoadWithBodies(const std::string& text) {
  const absl::StatusOr<Module> module = ParseGraphDef(text);
  return module.ok() ? Verify(*module) : module.status();
}

// `count` copies of `text`, with each '#' replaced by the copy's number.
std::string Numbered(int count, std::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    for (const char c : text) c == '#' ? Append(all, i) : Append(all, c);
  }
  return all;
}

std::string IntAttr(std::string_view name, int value) {
  return Cat("attr { key: '", name, "' value { i: ", value, " } }");
}

TEST(Expansion, BoundsThePortsOfAllNodesTogether) {
  const auto unpacks = [](int count) {
    return test::Input("x") + Numbered(count, Cat("node { name: 'n#' op: 'Unpack' input: 'x'",
                                                  test::kFloatT, IntAttr("num", kMaxOutputs), "}"));
  };
  EXPECT_OK(LoadWithBodies(unpacks(2)));
  EXPECT_ERROR(LoadWithBodies(unpacks(100)), kExpands, "(Unpack)");
  EXPECT_ERROR(LoadWithBodies(Numbered(100,
                                       "node { name: 'u#' op: 'Mystery' }"
                                       "node { name: 'v#' op: 'Mystery' input: 'u#:65535' }")),
               kExpands, "(Mystery)");
  EXPECT_ERROR(LoadWithBodies(Cat("node { name: 'sum' op: 'AddN'", test::kFloatT,
                                  IntAttr("N", 2 * kMaxExpansion), "}")),
               kExpands, "'sum'");
}

TEST(Expansion, CountsEachMentionOfAList) {
  EXPECT_ERROR(
      LoadWithBodies(
          Cat("node { name: 'call' op: 'f' } library { function {",
              "signature { name: 'f' } node_def { name: 'n' op: 'Unpack'", "input: 'u:out:0'",
              test::kFloatT, IntAttr("num", kMaxOutputs), "} node_def { name: 'u' op: 'Mystery' }",
              "node_def { name: 'v' op: 'Mystery' ", Numbered(100, "input: 'n:output' "), "} } }")),
      kExpands, "'v'");
}

TEST(Expansion, BoundsTheInstancesOfAFunction) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseGraphDef(R"(library { function {
    signature { name: 'f' attr { name: 'k' type: 'int' } } } })"));
  for (int k = 0; k < kMaxInstances; ++k) ASSERT_OK(module.Body({"f", {{"k", k}}}));
  EXPECT_ERROR(module.Body({"f", {{"k", -1}}}), "'f'", "sets of attributes");
  EXPECT_OK(module.Body({"f", {{"k", 0}}}));
}

// No instance calls itself, so this is not seen as recursion.
TEST(Expansion, StopsAnAttributeThatGrowsFromCallToCall) {
  for (const int copies : {1, 3}) {
    EXPECT_ERROR(
        LoadWithBodies(
            Cat("node { name: 'call' op: 'f' attr { key: 'g' value { func { name: 'f' } } } }",
                "library { function { signature { name: 'f' attr { name: 'g' type: 'func' } }",
                "node_def { name: 'again' op: 'f' attr { key: 'g' value { func { name: 'f' ",
                Numbered(copies, "attr { key: 'a#' value { placeholder: 'g' } }"), "} } } } } }")),
        "'f'", "or nest them");
  }
}

}  // namespace
}  // namespace graft
