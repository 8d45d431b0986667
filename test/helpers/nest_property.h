// The property that every control-flow pass has. Link graft_test_interpreter.
#pragma once

#include <cstdint>
#include <functional>

#include "graft/ir/traversal.h"
#include "graft/ir/verifier.h"
#include "helpers/expect.h"
#include "helpers/interpreter.h"
#include "helpers/random_nest.h"

namespace graft::test {

// On RandomNest() of each seed below `num_seeds`: the output verifies, has the same results and
// writes under several schedules, also once pruned, and is not edited by a second run.
inline void ExpectPassKeepsRandomNests(uint32_t num_seeds,
                                       const std::function<absl::Status(Module&)>& pass) {
  constexpr int kRuns = 3;
  const auto run = [](const Module& module, int i, uint32_t schedule) {
    return Interpret(module.main(),
                     {.arguments = {Tensor::Scalar(3 * i), Tensor::Scalar(4 - i)},
                      .variables = {{"a", Tensor::Scalar(1)}, {"b", Tensor::Scalar(5 - i)}},
                      .seed = schedule});
  };
  for (uint32_t seed = 0; seed < num_seeds; ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    const Module original = RandomNest(seed);
    Module module = RandomNest(seed);
    ASSERT_OK(pass(module)) << Print(original);
    ASSERT_OK(Verify(module)) << Print(module);
    const uint64_t edit_count = module.edit_count();
    ASSERT_OK(pass(module));
    ASSERT_EQ(module.edit_count(), edit_count);

    EraseAllBut(module.main(), Ancestors(module.main(), module.main().BoundaryNodes()));
    for (int i = 0; i < kRuns; ++i) {
      ASSERT_OK_AND_ASSIGN(const RunResult wanted, run(original, i, 0));
      ASSERT_OK_AND_ASSIGN(const RunResult got, run(module, i, seed + i));
      ASSERT_EQ(got, wanted) << Print(original) << "became\n" << Print(module);
    }
  }
}

}  // namespace graft::test
