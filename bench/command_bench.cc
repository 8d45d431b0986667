// The command line, as whole processes.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "absl/strings/str_split.h"
#include "graft/io/graph_def.h"
#include "graft/support/status.h"
#include "models.h"

namespace graft::bench {
namespace {

absl::Status RunQuietly(std::vector<std::string> arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ) == 0)
    waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0 ? absl::OkStatus() : FailedPrecondition(Join(arguments, " "), " failed");
}

// In `command`, a word that starts with @ names a scratch file.
void Command(benchmark::State& state, const std::string& command) {
  Check(SaveGraphDef(Network(state.range(0)), ScratchPath("model.pb")));
  std::vector<std::string> arguments = absl::StrSplit(command, ' ');
  for (std::string& word : arguments) {
    if (word.starts_with('@')) word = ScratchPath(word.substr(1));
  }
  arguments.insert(arguments.begin(), GRAFT_COMMAND);
  for (auto _ : state) Check(RunQuietly(arguments));
  ReportTimePerNode(state);
}

std::string FivePassesAnd(std::string_view flags) {
  return Cat(
      "opt @model.pb --feed x --fetch out --unsupported-ops Erf "
      "--passes init-graph,rearrange-args,refine-shapes,const-analysis,segment",
      flags);
}

void WallTime(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(SmallToLarge)->UseRealTime();
}

BENCHMARK_CAPTURE(Command, summary, FivePassesAnd(""))->Apply(WallTime);
BENCHMARK_CAPTURE(Command, report, FivePassesAnd(" --report @report.json"))->Apply(WallTime);
BENCHMARK_CAPTURE(Command, save, FivePassesAnd(" -o @out.pb"))->Apply(WallTime);
BENCHMARK_CAPTURE(Command, dot, FivePassesAnd(" -o @out.dot"))->Apply(WallTime);
BENCHMARK_CAPTURE(Command, inspect, "inspect @model.pb --json")->Apply(WallTime);
BENCHMARK_CAPTURE(Command, explain_shape, "explain shape @model.pb out")->Apply(WallTime);
BENCHMARK_CAPTURE(Command, explain_const, "explain const @model.pb batch")->Apply(WallTime);
BENCHMARK_CAPTURE(Command, explain_segments,
                  "explain segments @model.pb --unsupported-ops Erf,Tanh")
    ->Apply(WallTime);

}  // namespace
}  // namespace graft::bench
