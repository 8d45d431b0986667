#include "compile/lower/obstacles.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "graft/analysis/const_analysis.h"
#include "graft/ir/function.h"
#include "support/strings.h"

namespace graft::compile::lowering {
namespace {

using Causes = std::vector<const Obstacles::Cause*>;
using Lines = std::vector<std::string>;

constexpr size_t kNodesNamedForAnOp = 3;

std::string_view Reason(const Obstacles::Cause& cause) { return ToStd(cause.reason.message()); }

Lines OneLineEach(const Causes& causes) {
  Lines lines;
  for (const Obstacles::Cause* cause : causes) {
    const Node& node = *cause->node;
    const bool is_argument = node.op() == Op::kArg && node.graph().function_name().empty();
    lines.push_back(Cat(is_argument ? Cat("argument '", BoundaryName(node), "'") : ToString(node),
                        ": ", Reason(*cause)));
  }
  return lines;
}

// A model may use one op thousands of times.
Lines OneLineAnOp(const Causes& causes) {
  std::map<std::string, Lines> places;
  for (const Obstacles::Cause* cause : causes) {
    const Node& node = *cause->node;
    const bool is_argument = node.op() == Op::kArg;
    std::string what(is_argument ? "an argument" : node.op_name());
    if (!Reason(*cause).empty()) Append(what, " ", Reason(*cause));
    std::string place = Cat("'", is_argument ? BoundaryName(node) : std::string(node.name()), "'");
    const std::string_view function = node.graph().function_name();
    if (!function.empty()) Append(place, " in function '", function, "'");
    places[what].push_back(std::move(place));
  }
  Lines lines;
  for (const auto& [what, nodes] : places) {
    const size_t named = std::min(nodes.size(), kNodesNamedForAnOp);
    lines.push_back(Cat(what, ": ", Join(std::span(nodes).first(named))));
    if (named < nodes.size()) Append(lines.back(), " and ", nodes.size() - named, " more");
  }
  return lines;
}

// Const analysis also demands some values that can wait until run time, such as the index in x[i],
// so only paths that end at one of `causes` are shown.
Lines DemandPaths(const Causes& causes, const Graph& main) {
  if (causes.empty()) return {};
  const absl::StatusOr<ConstAnalysis> analysis = BackwardsConstAnalysis(main);
  const absl::StatusOr<Boundary> boundary = FindBoundary(main);
  if (!analysis.ok() || !boundary.ok()) return {};
  absl::flat_hash_set<const Node*> stuck;
  for (const Obstacles::Cause* cause : causes) stuck.insert(cause->node);

  Lines lines;
  const auto show = [&](const std::string& subject, const DemandPath& path) {
    if (path.edges.empty() || !stuck.contains(&path.edges.back()->consumer())) return;
    std::string steps = ToString(path);
    if (steps.ends_with('\n')) steps.pop_back();
    lines.push_back(absl::StrReplaceAll(Cat(subject, ":\n", steps), {{"\n", "\n    "}}));
  };
  for (const int index : analysis->arguments()) {
    show(Cat("argument '", BoundaryName(*boundary->arguments[index]), "' gets there by this path"),
         analysis->WhyArgument(index));
  }
  for (const LoopVaryingDemand& demand : analysis->loop_varying_demands()) {
    show(ToString(demand), analysis->Why(*demand.argument));
  }
  return lines;
}

void AppendSection(std::string& message, std::string_view heading, const Lines& lines) {
  if (!lines.empty()) Append(message, "\n", heading, ":\n  ", Join(lines, "\n  "));
}

}  // namespace

Blocked Obstacles::Push(Cause cause) {
  causes_.push_back(std::move(cause));
  return {static_cast<int>(causes_.size()) - 1};
}

Blocked Obstacles::Add(const Node& node, absl::Status reason, std::optional<Blocked> earlier) {
  Cause cause = {.node = &node, .reason = std::move(reason)};
  if (earlier) cause.earlier.push_back(earlier->cause);
  return Push(std::move(cause));
}

std::optional<Blocked> Obstacles::Among(std::span<const Datum> data) {
  std::vector<int> found;
  for (const Datum& datum : data) {
    const auto* blocked = std::get_if<Blocked>(&datum);
    if (blocked != nullptr && (found.empty() || found.back() != blocked->cause)) {
      found.push_back(blocked->cause);
    }
  }
  if (found.empty()) return std::nullopt;
  return found.size() == 1 ? Blocked{found[0]} : Push({.earlier = std::move(found)});
}

// In the order they were met, and once each, however often their function was called.
Causes Obstacles::Behind(Blocked blocked) const {
  std::vector<bool> is_behind(causes_.size());
  is_behind[blocked.cause] = true;
  for (int i = blocked.cause; i >= 0; --i) {
    if (!is_behind[i]) continue;
    for (const int earlier : causes_[i].earlier) is_behind[earlier] = true;
  }
  Causes behind;
  std::set<std::pair<const Node*, std::string_view>> seen;
  for (int i = 0; i <= blocked.cause; ++i) {
    const Cause& cause = causes_[i];
    if (!is_behind[i] || cause.node == nullptr) continue;
    if (seen.emplace(cause.node, Reason(cause)).second) behind.push_back(&cause);
  }
  return behind;
}

absl::Status Obstacles::Report(Blocked blocked, const Graph& main) const {
  Causes unsupported;
  Causes unknown_sizes;
  Causes not_constant;
  Causes mistakes;
  for (const Cause* cause : Behind(blocked)) {
    (absl::IsUnimplemented(cause->reason)        ? unsupported
     : absl::IsOutOfRange(cause->reason)         ? unknown_sizes
     : absl::IsFailedPrecondition(cause->reason) ? not_constant
                                                 : mistakes)
        .push_back(cause);
  }
  Lines demands = OneLineEach(not_constant);
  for (std::string& path : DemandPaths(not_constant, main)) demands.push_back(std::move(path));

  std::string message = "cannot compile this graph";
  AppendSection(message, "mistakes", OneLineEach(mistakes));
  AppendSection(message, "unsupported", OneLineAnOp(unsupported));
  AppendSection(message, "unknown dimensions", OneLineEach(unknown_sizes));
  AppendSection(message, "not constant at compile time", demands);
  return mistakes.empty() ? Unimplemented(message) : InvalidArgument(message);
}

std::string BoundaryName(const Node& node) {
  for (const std::string_view attr : {"_debug_name", "_feed_id", "_fetch_id"}) {
    std::string_view name = node.attr(attr).string();
    if (attr != "_debug_name" && name.ends_with(":0")) name.remove_suffix(2);
    if (!name.empty()) return std::string(name);
  }
  return std::string(node.name());
}

}  // namespace graft::compile::lowering
