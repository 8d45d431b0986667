#include "analysis/shape_refiner/node_refiner.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/shape_refiner/functional_ops.h"
#include "analysis/shape_refiner/values.h"
#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft::internal {
namespace {

// An integer scalar or vector this short gets a symbol for each element that is not known, so that
// two shapes made from it agree.
constexpr int kMaxNamedElements = 8;
constexpr int kMaxInputsInMessage = 12;

std::string DescribeInputs(ShapeContext& c) {
  if (c.num_inputs() == 0) return {};
  std::vector<Dims> shapes;
  for (int i = 0; i < std::min(c.num_inputs(), kMaxInputsInMessage); ++i) {
    shapes.push_back(c.Input(i));
  }
  return Cat(" (input shapes: ", Join(shapes),
             c.num_inputs() > kMaxInputsInMessage ? ", ...)" : ")");
}

// Initializers, savers and training steps are fetched apart from what reads their operands. What is
// restored from a checkpoint, though, is read only to be assigned.
bool IsRunApart(const Node& node) {
  if (node.op() == Op::kAssign || node.op() == Op::kAssignVariableOp) {
    const Op source = SkipIdentities(node.input(1)).node->op();
    return source != Op::kRestoreV2 && source != Op::kRestoreSlice && source != Op::kRestore;
  }
  return node.num_outputs() == 0 || node.output().is_ref();
}

// How many elements it has if they are few enough to track, and otherwise -1.
int TrackedCount(Shape shape) {
  const int64_t count = shape.num_elements().value_or(-1);
  return count <= kMaxTrackedElements ? static_cast<int>(count) : -1;
}

}  // namespace

void NodeRefiner::FindNeededNodes() {
  const Graph& graph = table_.graph();
  std::vector<const Node*> roots = Roots(graph);
  // A pinned node may be fetched, but need not be.
  const auto is_optional = [](const Node* root) {
    return root->op() != Op::kRetval && !root->is_control_result();
  };
  is_presuming_ = certainty_ == Certainty::kPresumed && std::ranges::all_of(roots, is_optional);
  if (!is_presuming_) std::erase_if(roots, is_optional);
  needs_all_ = is_presuming_ && roots.empty();
  needed_ = roots.empty() ? NodeSet() : Ancestors(graph, roots);
}

bool NodeRefiner::AlwaysRuns(const Node& node) {
  ++num_enquiries_;
  if (certainty_ == Certainty::kNone) return false;
  if (contexts_ != nullptr && contexts_->of(node) != kRootContext) return false;
  if (!needed_) FindNeededNodes();
  return needs_all_ ? !IsRunApart(node) : needed_->contains(node);
}

bool NodeRefiner::HasShapeFunction(const Node& node) const {
  return RunsFunctions(node.op()) || IsMerge(node.op()) || BuiltinShapeRule(node.op()) != nullptr ||
         UserFunction(node) != nullptr;
}

Progress NodeRefiner::RecallOrInfer(const Node& node, const ShapeFunction* function,
                                    std::span<Facts> outputs) {
  RuleCache& cache = analysis_.rules;
  RuleCache::Entry* entry =
      function == nullptr && RuleCache::Covers(node) ? cache.EntryFor(node, table_) : nullptr;
  if (entry == nullptr || !cache.Recall(*entry, outputs)) {
    return InferInFull(node, function, outputs, entry);
  }
  FinishRule(node, outputs);
  return Progress::kDone;
}

Progress NodeRefiner::InferInFull(const Node& node, const ShapeFunction* function,
                                  std::span<Facts> outputs, RuleCache::Entry* entry) {
  NodeInference inference = {outputs, table_, pool_, *this, analysis_.graph_version};
  ShapeContext c = inference.ContextOf(node);

  Reason reason = Reason::kShapeFunction;
  if (function != nullptr) {
    (*function)(c);
  } else if (RunsFunctions(node.op())) {
    if (const Progress progress = RunFunctional(c); progress != Progress::kDone) {
      std::ranges::fill(outputs, Facts());
      return progress;
    }
    reason = Reason::kBodyNotAnalysed;
  } else if (const ShapeRule* rule = BuiltinShapeRule(node.op())) {
    RunRule(*rule, c, entry);
    if (!c.ok()) return Refuse(c);
    FinishRule(node, outputs);
    return Progress::kDone;
  } else {
    reason = Reason::kNoShapeFunction;
  }
  if (!c.ok()) return Refuse(c);
  NameUnknowns(node, outputs, reason);
  return Progress::kDone;
}

[[gnu::always_inline]] inline void NodeRefiner::RunRule(const ShapeRule& rule, ShapeContext& c,
                                                        RuleCache::Entry* entry) {
  const Node& node = c.node();
  const std::span<Facts> outputs = c.inference().outputs;
  const std::pair before(num_enquiries_, pool_.next_id());
  rule(c);
  if (outputs.empty() || !c.ok()) return;
  if (FirstType(node) != DataType::kFloat) InferValues(c);
  if (entry != nullptr && c.ok() && before == std::pair(num_enquiries_, pool_.next_id())) {
    analysis_.rules.Remember(*entry, outputs);
  }
}

// The part that depends on the node itself, and so is never remembered.
[[gnu::always_inline]] inline void NodeRefiner::FinishRule(const Node& node,
                                                           std::span<Facts> outputs) {
  if (!outputs.empty() && constants_.HasConstantInputs(node)) DeferOrEvaluate(node, outputs);
  NameUnknowns(node, outputs, Reason::kShapeFunction);
}

[[gnu::cold]] Progress NodeRefiner::Refuse(ShapeContext& c) {
  failure_ = Cat(c.node(), ": ", c.inference().error, DescribeInputs(c));
  is_failure_inside_ = false;
  std::ranges::fill(c.inference().outputs, Facts());
  return Progress::kFailed;
}

absl::Status NodeRefiner::StatusFor(const Node& failed) const {
  return is_failure_inside_ ? InvalidArgument(failed, ": ", failure_) : InvalidArgument(failure_);
}

Facts NodeRefiner::Passed(Output output) {
  const Shape shape = table_[output].shape;
  if (constants_.IsDeferred(*output.node) && TrackedCount(shape) >= 0) constants_.Evaluate(output);
  Facts facts = pool_.Resolve(table_[output]);
  // Weights say nothing about shapes, and would make every call differ.
  if (facts.tensor != nullptr && (facts.has_elements() || TrackedCount(shape) < 0))
    facts.tensor = nullptr;
  return facts;
}

Progress NodeRefiner::RunFunctional(ShapeContext& c) {
  const Node& node = c.node();
  const std::span<const Edge> edges = node.input_edges().subspan(FirstOperand(node));
  FactsList operands(edges.size());
  for (size_t i = 0; i < edges.size(); ++i) operands[i] = Passed(edges[i].source());
  FunctionalResult result = InferFunctional(c, operands, analysis_.summaries);
  if (result.is_waiting) return Progress::kWaiting;
  if (result.failure.empty()) {
    table_.SetCallees(node, std::move(result.callees));
    return Progress::kDone;
  }
  is_failure_inside_ = !result.failure.starts_with(ToString(node));
  failure_ = std::move(result.failure);
  return Progress::kFailed;
}

// These ops work on lists and pick among variables as they do on tensors.
void NodeRefiner::PassHandles(ShapeContext& c) {
  const Node& node = c.node();
  const bool selects = node.op() == Op::kSelect || node.op() == Op::kSelectV2;
  if (!selects && node.op() != Op::kAddN && node.op() != Op::kZerosLike) return;
  const int first = selects ? 1 : 0;
  const Handle*& handle = c.inference().outputs[0].handle;
  handle = table_[node.input(first)].handle;
  for (int i = first + 1; i < node.num_inputs(); ++i) {
    handle = Joiner::ForBranches(pool_, node).Join(handle, table_[node.input(i)].handle);
  }
}

void NodeRefiner::InferValues(ShapeContext& c) {
  const Facts& first = c.inference().outputs[0];
  const DataType dtype = FirstType(c.node());
  if (dtype == DataType::kVariant || dtype == DataType::kResource) PassHandles(c);
  if (!IsTracked(dtype) || first.has_elements()) return;
  const int count = TrackedCount(first.shape);
  if (count >= 0 && !MoveValues(c, count)) CalculateValues(c, count);
}

// A constant waits to be asked for, unless it is the likes of a shape or its own is still open.
void NodeRefiner::DeferOrEvaluate(const Node& node, std::span<const Facts> outputs) {
  const Facts& first = outputs[0];
  const bool is_known = first.elements.is_static();
  if (is_known && outputs.size() == 1) return;
  if (!constants_.Defer(node) || is_known) return;
  if (!first.shape.is_static() || (IsTracked(FirstType(node)) && TrackedCount(first.shape) >= 0)) {
    constants_.Evaluate(node.output());
  }
}

[[gnu::always_inline]] inline void NodeRefiner::NameUnknowns(const Node& node,
                                                             std::span<Facts> outputs,
                                                             Reason reason) {
  const std::span<const DataType> dtypes = node.operation().output_types();
  for (size_t port = 0; port < outputs.size(); ++port) {
    Facts& facts = outputs[port];
    const DataType dtype = dtypes[port];
    if (facts.shape.list().has_blanks || IsRef(dtype) ||
        (IsIndexType(dtype) && facts.elements.list().has_blanks)) {
      NameUnknownsOf(facts, dtype, {&node, reason});
    }
  }
}

void NodeRefiner::NameUnknownsOf(Facts& facts, DataType dtype, Origin origin) {
  // A ref may be reassigned, so no symbol could stand for its size or its value.
  if (IsRef(dtype)) {
    facts.shape = pool_.Map(pool_.Resolve(facts.shape), [](Dim) { return Dim(); });
    return;
  }
  facts.shape = pool_.NameBlanks(facts.shape, SymbolKind::kSize, origin);
  if (!IsIndexType(dtype) || !facts.elements.list().has_blanks) return;
  origin.reason = Reason::kValue;
  if (!facts.has_elements()) {
    const int count = facts.shape.rank() <= 1 ? TrackedCount(facts.shape) : -1;
    if (count < 0 || count > kMaxNamedElements) return;
    Dims named = Dims::Scalar();
    for (int i = 0; i < count; ++i) named.Append(pool_.NewSymbol(SymbolKind::kValue, origin));
    facts.elements = pool_.Intern(named);
  }
  facts.elements = pool_.NameBlanks(facts.elements, SymbolKind::kValue, origin);
}

void NodeRefiner::SetFirstOutput(const Node& node, const Facts& facts) {
  const std::span<Facts> outputs = table_.Reset(node);
  outputs[0] = facts;
  for (Facts& further : outputs.subspan(1)) further.shape = SymbolPool::Scalar();
  NameUnknowns(node, outputs, IsMerge(node.op()) ? Reason::kLoopChangesIt : Reason::kShapeFunction);
}

absl::Status NodeRefiner::Declare(Output output, const ShapeSpec& spec) {
  const Node& node = *output.node;
  const std::span<Facts> outputs = table_.outputs(node);
  NodeInference inference = {outputs, table_, pool_, *this, analysis_.graph_version};
  ShapeContext c = inference.ContextOf(node);
  Shape& shape = outputs[output.port].shape;
  const Dims refined = c.Unify(DeclaredShape(c, spec), shape);
  if (!c.ok()) {
    return InvalidArgument(node, ": output ", output.port, " has shape ", shape, " and cannot be ",
                           spec);
  }
  if (refined.has_rank()) shape = pool_.Intern(refined);
  NameUnknowns(node, outputs, Reason::kShapeFunction);
  return absl::OkStatus();
}

void NodeRefiner::GiveUp(const Node& node, std::string why) {
  table_.SetCallees(node, {{.failure = std::move(why)}});
  NameUnknowns(node, table_.outputs(node), Reason::kBodyNotAnalysed);
}

}  // namespace graft::internal
