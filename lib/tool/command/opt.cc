#include <algorithm>
#include <iostream>
#include <optional>

#include "graft/io/dot.h"
#include "graft/io/file.h"
#include "graft/io/graph_def.h"
#include "graft/ir/text_form.h"
#include "tool/command/commands.h"
#include "tool/command/findings.h"
#include "tool/model_input/exit_status.h"

namespace graft::tool {
namespace {

// The last run, with the median time of each step over all of them.
absl::StatusOr<PipelineRun> RunRepeatedly(const OptFlags& flags, const ToolExtensions& extensions) {
  std::vector<std::vector<PassTimer::Timing>> rounds;
  std::optional<PipelineRun> run;
  for (int round = 0; round < flags.repeat; ++round) {
    run.reset();
    GRAFT_ASSIGN_OR_RETURN(run, RunPipeline(flags.pipeline, extensions));
    rounds.push_back(run->timings);
  }
  for (size_t step = 0; step < run->timings.size(); ++step) {
    std::ranges::sort(rounds, {}, [step](const auto& timings) { return timings[step].elapsed; });
    run->timings[step].elapsed =
        (rounds[(rounds.size() - 1) / 2][step].elapsed + rounds[rounds.size() / 2][step].elapsed) /
        2;
  }
  return *std::move(run);
}

absl::StatusOr<Findings> Collect(PipelineRun& run) {
  Findings findings;
  if (run.Ran("refine-shapes")) {
    GRAFT_ASSIGN_OR_RETURN(findings.shapes, run.analyses.Get<Shapes>(run.graph()));
  }
  if (run.Ran("const-analysis")) {
    GRAFT_ASSIGN_OR_RETURN(findings.constants, run.analyses.Get<ConstAnalysis>(run.graph()));
  }
  if (run.Ran("segment")) {
    GRAFT_ASSIGN_OR_RETURN(findings.segments, run.analyses.Get<Segmentation>(run.graph()));
  }
  return findings;
}

absl::Status WritePicture(const OptFlags& flags, PipelineRun& run, const Findings& findings) {
  DotOptions options = {
      // A picture helps most with a graph whose shapes conflict, so that is no reason to fail.
      .shapes = run.analyses.Get<Shapes>(run.graph()).value_or(nullptr),
      .segments = findings.segments,
      .fold_depth = flags.picture.fold_scopes,
      .hide_constants = flags.picture.hide_constants,
      .radius = flags.picture.radius};
  if (!flags.picture.focus.empty()) {
    GRAFT_ASSIGN_OR_RETURN(options.focus,
                           WithContext(run.graph().GetNode(flags.picture.focus), "--focus"));
  }
  return WriteFileAtomically(flags.output, ToDot(run.graph(), options));
}

// A GraphDef has no checkpoint, so values that are still only in one move into the graph first.
absl::Status WriteModel(const std::string& path, PipelineRun& run) {
  if (!run.model.saved_state.empty() && !run.Ran("freeze") && !run.Ran("embed-state")) {
    const Notify notify = [&](std::string_view note) { run.notes.emplace_back(note); };
    GRAFT_RETURN_IF_ERROR(
        PassManager().Add(EmbedStatePass(StateOf(run.model), notify)).Run(run.model.module));
  }
  return SaveGraphDef(run.model.module, path);
}

}  // namespace

absl::Status Opt(const OptFlags& flags, const ToolExtensions& extensions) {
  GRAFT_ASSIGN_OR_RETURN(PipelineRun run, RunRepeatedly(flags, extensions));
  GRAFT_ASSIGN_OR_RETURN(const Findings findings,
                         WithContext(Collect(run), flags.pipeline.input.model));
  const std::string report = flags.report.empty() ? "" : JsonReport(run, findings);
  std::string shown;
  if (flags.print) {
    shown = Print(run.model.module);
  } else if (flags.report.empty() && flags.output != "/dev/stdout") {
    shown = Summary(run, findings);
  }

  if (flags.output.ends_with(".dot")) {
    GRAFT_RETURN_IF_ERROR(WritePicture(flags, run, findings));
  } else if (!flags.output.empty()) {
    GRAFT_RETURN_IF_ERROR(WriteModel(flags.output, run));
  }
  if (!flags.report.empty()) GRAFT_RETURN_IF_ERROR(WriteFileAtomically(flags.report, report));
  std::cout << shown;
  for (const std::string& note : run.notes) PrintNote(note);
  return absl::OkStatus();
}

}  // namespace graft::tool
