#include "graft/ir/verifier.h"
#include "graft/passes/fold_constants.h"
#include "helpers/expect.h"
#include "helpers/nest_property.h"
#include "helpers/random_program.h"

namespace graft::test {
namespace {

TEST(FoldPropertyTest, ResultsAndWritesStayTheSame) {
  FoldConstantsResult total;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const Module original = RandomProgram::Make(seed);
    Module folded = RandomProgram::Make(seed);
    ASSERT_OK_AND_ASSIGN(const FoldConstantsResult result, FoldConstants(folded));
    ASSERT_OK(Verify(folded)) << seed;
    total.num_folded += result.num_folded;
    total.num_branches += result.num_branches;
    for (int trial = 0; trial < 3; ++trial) {
      ASSERT_OK_AND_ASSIGN(const RunResult want,
                           Interpret(original.main(), RandomProgram::Inputs(trial)));
      const absl::StatusOr<RunResult> got = Interpret(folded.main(), RandomProgram::Inputs(trial));
      ASSERT_OK(got) << seed;
      ASSERT_EQ(*got, want) << seed;
    }
  }
  EXPECT_GT(total.num_folded, 300);
  EXPECT_GT(total.num_branches, 60);
}

TEST(FoldPropertyTest, KeepsNestedControlFlow) {
  ExpectPassKeepsRandomNests(40, [](Module& module) { return FoldConstants(module).status(); });
}

}  // namespace
}  // namespace graft::test
