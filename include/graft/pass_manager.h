// Passes, pipelines of them, and looking them up by name. See docs/writing-a-pass.md.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/analyses.h"
#include "graft/ir/module.h"

namespace graft {

// A named step over a whole module. It holds only its options, so one object can run on many
// modules, from many threads.
class Pass {
 public:
  virtual ~Pass() = default;

  virtual std::string_view name() const = 0;
  virtual std::string_view description() const { return {}; }  // One line, for --help.
  virtual absl::Status RunOnModule(Module& module, Analyses& analyses) const = 0;
};

// A step over each graph: the bodies of the functions that the model runs, callees first, and then
// the top-level graph. It must leave a body's arguments and results as they are.
class GraphPass : public Pass {
 public:
  virtual absl::Status Run(Graph& graph, Analyses& analyses) const = 0;

  absl::Status RunOnModule(Module& module, Analyses& analyses) const final;
};

// For a pass that is no more than a function.
std::shared_ptr<const Pass> MakePass(std::string name, std::string description,
                                     std::function<absl::Status(Module&, Analyses&)> run);
std::shared_ptr<const Pass> MakeGraphPass(std::string name, std::string description,
                                          std::function<absl::Status(Graph&, Analyses&)> run);

// Watches a pipeline; instrumentation.h has some. An error from either hook stops the pipeline.
class Instrument {
 public:
  virtual ~Instrument() = default;

  virtual absl::Status BeforePass(const Pass& /*pass*/, const Module& /*module*/) {
    return absl::OkStatus();
  }
  // Only after a pass that succeeded. `changed` says whether it edited the module.
  virtual absl::Status AfterPass(const Pass& pass, const Module& module, bool changed) = 0;
};

// Runs passes in order, and stops at the first error, to which it adds the name of the pass.
class PassManager {
 public:
  template <std::derived_from<Pass> SomePass>
  PassManager& Add(SomePass pass) {
    return Add(std::make_shared<const SomePass>(std::move(pass)));
  }
  PassManager& Add(std::shared_ptr<const Pass> pass);

  // Not owned. Instruments nest: the last one added is the closest to the pass.
  PassManager& Watch(Instrument& instrument);

  std::span<const std::shared_ptr<const Pass>> passes() const { return passes_; }

  absl::Status Run(Module& module) const;
  // The same, leaving in `analyses` what the passes found.
  absl::Status Run(Module& module, Analyses& analyses) const;

 private:
  absl::Status RunOne(const Pass& pass, Module& module, Analyses& analyses) const;

  std::vector<std::shared_ptr<const Pass>> passes_;
  std::vector<Instrument*> instruments_;
};

// Passes by name. A value: BuiltinPasses() gives one to add your own to.
class PassRegistry {
 public:
  // A pass replaces an earlier one of the same name.
  template <std::derived_from<Pass> SomePass>
  PassRegistry& Add(SomePass pass) {
    return Add(std::make_shared<const SomePass>(std::move(pass)));
  }
  PassRegistry& Add(std::shared_ptr<const Pass> pass);

  std::span<const std::shared_ptr<const Pass>> passes() const { return passes_; }

  // The pipeline that "init-graph,segment" names. An unknown name is NotFound, with a suggestion.
  absl::StatusOr<PassManager> Pipeline(std::string_view comma_separated_names) const;

 private:
  std::vector<std::shared_ptr<const Pass>> passes_;
};

}  // namespace graft
