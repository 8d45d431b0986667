#include "tool/command/pipeline.h"

#include <algorithm>
#include <iostream>
#include <utility>

#include "tool/model_input/exit_status.h"

namespace graft::tool {
namespace {

class NodeCounter final : public Instrument {
 public:
  explicit NodeCounter(std::vector<size_t>& counts) : counts_(counts) {}

  absl::Status AfterPass(const Pass& /*pass*/, const Module& module, bool /*changed*/) override {
    counts_.push_back(module.main().num_nodes());
    return absl::OkStatus();
  }

 private:
  std::vector<size_t>& counts_;
};

bool CutsTheGraph(const std::shared_ptr<const Pass>& pass) {
  return pass->name() == "init-graph" || pass->name() == "prune";
}

// With no choice made, whatever any signature names must survive.
Config EverySignature(const Model& model) {
  Config config;
  for (const Signature& signature : model.signatures) {
    for (const Signature::Entry& input : signature.inputs) config.feeds.push_back({input.tensor});
    for (const Signature::Entry& output : signature.outputs)
      config.fetches.push_back({output.tensor});
  }
  return config;
}

// The config that the passes run under. Until one of them cuts the graph, pins stand for it.
absl::StatusOr<Config> PrepareEndpoints(const PipelineFlags& flags, const PassManager& pipeline,
                                        Model& model) {
  const auto passes = pipeline.passes();
  Config config = EverySignature(model);
  if (NamesEndpoints(flags.input) || std::ranges::any_of(passes, CutsTheGraph)) {
    GRAFT_ASSIGN_OR_RETURN(config, ConfigFor(flags.input, model));
  }
  if (!flags.variable_args) config.variables.clear();
  if (passes.empty() || !CutsTheGraph(passes.front())) {
    GRAFT_RETURN_IF_ERROR(
        WithContext(PinEndpoints(model.module.main(), config), flags.input.model));
  }
  return config;
}

}  // namespace

bool PipelineRun::Ran(std::string_view pass) const {
  return std::ranges::count(timings, pass, &PassTimer::Timing::pass) > 0;
}

PassRegistry AllPasses(const BuiltinPassOptions& options, const ToolExtensions& extensions) {
  PassRegistry registry = BuiltinPasses(options);
  for (const std::shared_ptr<const Pass>& pass : extensions.passes.passes()) registry.Add(pass);
  return registry;
}

SegmentOptions SegmentOptionsFor(const SegmentFlags& flags) {
  return {.is_candidate = flags.supported_ops.empty()
                              ? CandidateTest::AllOpsBut(flags.unsupported_ops)
                              : CandidateTest::OnlyOps(flags.supported_ops),
          .exclude_node_list = flags.excluded_nodes,
          .minimum_segment_size = flags.min_size,
          .max_segments = flags.max_segments,
          .keep_connected = flags.connected,
          .allow_dynamic_non_batch_dim = !flags.static_non_batch_dims,
          .use_implicit_batch = flags.implicit_batch,
          .maximum_batch_size = flags.max_batch_size};
}

absl::StatusOr<PipelineRun> RunPipeline(const PipelineFlags& flags,
                                        const ToolExtensions& extensions) {
  // Names are checked before the model is loaded, and so before the passes can have their options.
  const absl::StatusOr<PassManager> outline = AllPasses({}, extensions).Pipeline(flags.passes);
  if (!outline.ok()) return AsWrongUsage(outline.status());

  const auto start = std::chrono::steady_clock::now();
  GRAFT_ASSIGN_OR_RETURN(Model model, LoadModelInput(flags.input, extensions.custom_ops));
  GRAFT_ASSIGN_OR_RETURN(Config config, PrepareEndpoints(flags, *outline, model));
  PipelineRun run{std::move(model)};
  run.timings.push_back({"load", std::chrono::steady_clock::now() - start});
  run.node_counts.push_back(run.graph().num_nodes());

  const BuiltinPassOptions options = {
      .config = std::move(config),
      .state = StateOf(run.model),
      .rearrange = {.xla_form = flags.xla_form,
                    .skip_case = !flags.rearrange_case && !flags.xla_form},
      .shapes = {.shape_functions = extensions.shape_functions},
      .segment = SegmentOptionsFor(flags.segment),
      .notify = [&run](std::string_view note) { run.notes.emplace_back(note); }};
  run.analyses.Define<Shapes>([shapes = options.shapes](const Graph& graph, Analyses&) {
    return RefineShapes(graph, shapes);
  });
  GRAFT_ASSIGN_OR_RETURN(PassManager pipeline,
                         AllPasses(options, extensions).Pipeline(flags.passes));

  VerifyEachPass verifier;
  DumpAfterChange dumper(std::cerr);
  NodeCounter counter(run.node_counts);
  PassTimer timer;
  if (flags.verify_each) pipeline.Watch(verifier);
  if (flags.dump) pipeline.Watch(dumper);
  pipeline.Watch(counter).Watch(timer);
  GRAFT_RETURN_IF_ERROR(
      WithContext(pipeline.Run(run.model.module, run.analyses), flags.input.model));
  run.timings.insert(run.timings.end(), timer.timings().begin(), timer.timings().end());
  return run;
}

}  // namespace graft::tool
