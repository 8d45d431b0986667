// graft's passes and analyses, ready for a PassManager. Each only calls the plain function of the
// same name, whose header says what it does.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "graft/analysis/const_analysis.h"
#include "graft/analysis/segmentation.h"
#include "graft/analysis/shape_refiner.h"
#include "graft/pass_manager.h"
#include "graft/passes/encapsulate.h"
#include "graft/passes/fold_constants.h"
#include "graft/passes/freeze.h"
#include "graft/passes/init_graph.h"
#include "graft/passes/inline.h"
#include "graft/passes/rearrange_arguments.h"

namespace graft {

// Takes a sentence that the person who runs a pipeline should read.
using Notify = std::function<void(std::string_view)>;

std::shared_ptr<const Pass> InitGraphPass(Config config, InitGraphOptions options = {});
// `notify` hears of each feed whose Placeholder could not take the fed tensor's name.
std::shared_ptr<const Pass> PrunePass(Config config, Notify notify = {});
std::shared_ptr<const Pass> FunctionalizePass();
std::shared_ptr<const Pass> InlinePass(InlineOptions options = {});
std::shared_ptr<const Pass> RearrangeArgumentsPass(RearrangeOptions options = {});
// `notify` hears if an init op has to be run before the model is used.
std::shared_ptr<const Pass> FreezePass(ModelState state, Config config = {}, Notify notify = {});
// The same for EmbedSavedState().
std::shared_ptr<const Pass> EmbedStatePass(ModelState state, Notify notify = {});
std::shared_ptr<const Pass> FoldConstantsPass(FoldConstantsOptions options = {});
std::shared_ptr<const Pass> EliminateCommonSubexpressionsPass();
std::shared_ptr<const Pass> EliminateDeadNodesPass();
std::shared_ptr<const Pass> EncapsulatePass(EncapsulateOptions options = {});

// These edit nothing. They analyse the top-level graph, and from then on Analyses::Get() gives a
// Shapes, ConstAnalysis or Segmentation with these options.
std::shared_ptr<const Pass> RefineShapesPass(RefineShapesOptions options = {});
std::shared_ptr<const Pass> ConstAnalysisPass(ConstAnalysisOptions options = {});
// Fetches shapes if the options need them.
std::shared_ptr<const Pass> SegmentPass(SegmentOptions options = {});

// Sets `_output_shapes` on the top-level graph.
std::shared_ptr<const Pass> WriteShapesPass();

struct BuiltinPassOptions {
  Config config = {};
  ModelState state = {};
  RearrangeOptions rearrange = {};
  RefineShapesOptions shapes = {};
  SegmentOptions segment = {};  // Also for `encapsulate`.
  Notify notify = {};
};

// All of the above, under the names that the command line uses.
PassRegistry BuiltinPasses(const BuiltinPassOptions& options = {});

template <>
struct AnalysisTraits<Shapes> {
  static constexpr bool kLooksIntoFunctions = true;
  static absl::StatusOr<Shapes> Compute(const Graph& graph, Analyses& /*analyses*/) {
    return RefineShapes(graph);
  }
};

template <>
struct AnalysisTraits<ConstAnalysis> {
  static constexpr bool kLooksIntoFunctions = true;
  static absl::StatusOr<ConstAnalysis> Compute(const Graph& graph, Analyses& /*analyses*/) {
    return BackwardsConstAnalysis(graph);
  }
};

template <>
struct AnalysisTraits<Segmentation> {
  static constexpr bool kLooksIntoFunctions = true;  // Through shapes.
  static absl::StatusOr<Segmentation> Compute(const Graph& graph, Analyses& /*analyses*/) {
    return SegmentGraph(graph);
  }
};

}  // namespace graft
