// graft_bench [--seed=N] [Google Benchmark's flags]
#include <random>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "models.h"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  graft::bench::seed = std::random_device()();
  absl::string_view last = argv[argc - 1];
  if (absl::ConsumePrefix(&last, "--seed=") && absl::SimpleAtoi(last, &graft::bench::seed)) --argc;
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;

  benchmark::AddCustomContext("seed", std::to_string(graft::bench::seed));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
