#include "graft/testing/check_pass.h"
#include "helpers/expect.h"

namespace graft {
namespace {

constexpr std::string_view kBefore = R"(
  func f() {
    a = NoOp()
  }
  a = NoOp()
  b = f(^a)
)";

const std::shared_ptr<const Pass> kRename =
    MakeGraphPass("rename", "", [](Graph& graph, Analyses&) {
      graph.Rename(*graph.Find("a"), Cat("in_", graph.function_name()));
      return absl::OkStatus();
    });

TEST(CheckPass, AcceptsTheExpectedNodesInAnyOrder) {
  EXPECT_OK(
      CheckPass(*kRename, kBefore, "func f() {\nin_f = NoOp()\n}\nb = f(^in_)\nin_ = NoOp()"));
}

TEST(CheckPass, ShowsWhichLinesDiffer) {
  EXPECT_ERROR(
      CheckPass(*kRename, kBefore, "func f() {\nin_ = NoOp()\n}\nb = f(^in_)\nin_ = NoOp()"),
      "after rename", "- func f: in_ = NoOp()\n+ func f: in_f = NoOp()\nIt is:\n");
}

TEST(CheckPass, SaysWhichPartIsAtFault) {
  EXPECT_ERROR(CheckPass(*kRename, "a = ", ""), "the input: line 1");
  EXPECT_ERROR(CheckPass(*kRename, kBefore, "a = "), "the expected module: line 1");
  const auto tangle = MakePass("tangle", "", [](Module& module, Analyses&) {
    module.main().AddControlEdge(*module.main().Find("b"), *module.main().Find("a"));
    return absl::OkStatus();
  });
  EXPECT_ERROR(CheckPass(*tangle, kBefore, kBefore), "after tangle", "cycle");
}

}  // namespace
}  // namespace graft
