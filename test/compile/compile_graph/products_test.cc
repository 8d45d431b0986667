// The object file and the header, as a user's compiler and linker meet them.
#include "compile/compile_graph/compiled_model.h"
#include "helpers/scratch_folder.h"

namespace graft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// With x = [[1, 2, 3], [4, 5, 6]] and row = 1, y is [32, -1] and y_mean is about 0.634.
constexpr std::string_view kSmallModel = R"(
  x = Placeholder() {dtype=float, shape=<2, 3>}
  row = Placeholder() {dtype=int32, shape=<>}
  w = Const() {value=float<3, 2>[1, 1, 2, -1, 3, 0]}
  product = MatMul(x, w)
  y = Gather(product, row)
  axis = Const() {value=int32<>[0]}
  squashed = Sigmoid(y)
  y_mean = Mean(squashed, axis)
)";

constexpr std::string_view kCaller = R"(
  #include <stdio.h>
  #include "net.h"
  static _Alignas(net_ALIGNMENT) float x[6] = {1, 2, 3, 4, 5, 6}, y[2], mean;
  static _Alignas(net_ALIGNMENT) int row = 1;
  static _Alignas(net_ALIGNMENT) char scratch[net_SCRATCH_BYTES + 1];
  _Static_assert(sizeof x == net_ARG_BYTES_x && sizeof y == net_RESULT_BYTES_y, "sizes");
  int main(void) {
    const void* args[net_NUM_ARGS];
    void* results[net_NUM_RESULTS] = {y, &mean};
    args[net_ARG_INDEX_x] = x;
    args[net_ARG_INDEX_row] = &row;
    const int code = net(args, results, scratch);
    printf("%d %g %g %.3f", code, y[0], y[1], mean);
    row = 2;
    return net(args, results, scratch) != net_BAD_INDEX;
  }
)";

class Products : public testing::Test {
 protected:
  void Write(const CompiledGraph& compiled, std::string_view class_name = {}) {
    ASSERT_OK_AND_ASSIGN(const std::string header, GenerateHeader(compiled, class_name));
    folder_.Write(compiled.entry_point + ".h", header);
    folder_.Write(compiled.entry_point + ".o", compiled.object);
  }

  // What the program prints. `runner` is what starts it, if anything.
  std::string BuildAndRun(std::vector<std::string> build, std::vector<std::string> runner = {}) {
    build.insert(build.end(),
                 {"-Wall", "-Wextra", "-Wpedantic", "-Werror", "-o", "program", "-lm"});
    const Finished built = RunProgram(folder_.path(), build);
    EXPECT_EQ(built.exit_status, 0) << built.output;
    runner.emplace_back("./program");
    const Finished ran = RunProgram(folder_.path(), runner);
    EXPECT_EQ(ran.exit_status, 0);
    return ran.output;
  }

  ScratchFolder folder_;
};

TEST_F(Products, ServeC) {
  ASSERT_OK_AND_ASSIGN(const CompiledGraph compiled,
                       CompileText(kSmallModel, {.entry_point = "net"}));
  EXPECT_EQ(compiled.pointer_size, sizeof(void*));
  Write(compiled);
  folder_.Write("main.c", kCaller);
  EXPECT_EQ(BuildAndRun({GRAFT_TEST_CC, "-std=c11", "main.c", "net.o"}), "0 32 -1 0.634");
}

TEST_F(Products, RunOnAarch64) {
  if (std::string_view(GRAFT_TEST_AARCH64_CC GRAFT_TEST_QEMU_AARCH64).find("NOTFOUND") !=
      std::string_view::npos) {
    GTEST_SKIP() << "needs aarch64-linux-gnu-gcc and qemu-aarch64";
  }
  ASSERT_OK_AND_ASSIGN(
      const CompiledGraph compiled,
      CompileText(kSmallModel, {.entry_point = "net", .target_triple = "aarch64-linux-gnu"}));
  Write(compiled);
  folder_.Write("main.c", kCaller);
  EXPECT_EQ(BuildAndRun({GRAFT_TEST_AARCH64_CC, "-std=c11", "-static", "main.c", "net.o"},
                        {GRAFT_TEST_QEMU_AARCH64}),
            "0 32 -1 0.634");
}

TEST_F(Products, OfTwoModelsWithAwkwardNamesShareACxxProgram) {
  ASSERT_OK_AND_ASSIGN(const CompiledGraph first,
                       CompileText(kSmallModel, {.entry_point = "my_net"}));
  ASSERT_OK_AND_ASSIGN(CompiledGraph second, CompileText(kSmallModel, {.entry_point = "other"}));
  second.shape.arguments[0].name = "*/ a\n#error @ENTRY@ \"\\";
  second.shape.arguments[1].name = "\xC3\xA9";
  second.shape.results[0].name = "dense/out";
  second.shape.results[1].name = "dense_out";
  Write(first);
  Write(second, "outer::inner::Net");
  folder_.Write("main.cc", R"(
    #include <cstdio>
    #include <utility>
    #include "my_net.h"
    #include "other.h"
    int main() {
      MyNetModel first;
      outer::inner::Net second;
      static_assert(MyNetModel::count_arg_x() == 6, "count");
      first.arg_x(0, 2) = 2;
      second.arg_a_error_ENTRY()[3] = 5;
      *second.arg_1() = 1;
      MyNetModel moved = std::move(first);
      if (moved.Run() != 0 || second.Run() != 0) return 1;
      std::printf("%g %g %.2f", moved.result_y(0), second.result_dense_out_0(1),
                  *second.result_dense_out());
    }
  )");
  EXPECT_EQ(BuildAndRun({GRAFT_TEST_CXX, "-std=c++11", "main.cc", "my_net.o", "other.o"}),
            "6 5 0.99");
}

TEST(CompileGraph, GivesTheSameBytesEveryTime) {
  ASSERT_OK_AND_ASSIGN(const CompiledGraph first, CompileText(kSmallModel));
  ASSERT_OK_AND_ASSIGN(const CompiledGraph second, CompileText(kSmallModel));
  EXPECT_EQ(first.object, second.object);
}

TEST(CompileGraph, ReportsItsProgress) {
  std::vector<std::string> stages;
  EXPECT_OK(CompileText(
      kSmallModel, {.on_progress = [&](std::string_view stage) { stages.emplace_back(stage); }}));
  EXPECT_THAT(stages, ElementsAre(HasSubstr("lowering"), HasSubstr("generating")));
}

TEST(CompileGraph, RefusesUnusableNamesAndTargets) {
  for (const char* name : {"", "2net", "_net", "my-net", "a b", "class", "main", "memcpy"}) {
    EXPECT_ERROR(CompileText(kSmallModel, {.entry_point = name}), "entry point") << name;
  }
  for (const char* name : {"::Net", "a:::b", "Net{}", "std::Net", "net"}) {
    EXPECT_ERROR(GenerateHeader({.entry_point = "net"}, name), "class name") << name;
  }
  EXPECT_ERROR(CompileText(kSmallModel, {.target_triple = "abacus-unknown-none"}), "abacus");
}

}  // namespace
}  // namespace graft::test
