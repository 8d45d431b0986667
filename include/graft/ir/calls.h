// How nodes refer to functions, and walks over the call graph. None recurses.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft {

// The ops that have CalledFunctions().
constexpr bool RunsFunctions(Op op) { return IsCall(op) || IsIf(op) || IsCase(op) || IsWhile(op); }

// What a node for which IsCall() holds calls.
FunctionRef Callee(const Node& call);

// The functions that a node runs on its operands, in a fixed order: a call's callee; an If's then
// and else; a Case's branches; a While's cond and body. Empty for every other op.
std::vector<FunctionRef> CalledFunctions(const Node& node);
// The attributes of an If, Case, While or partitioned call with those functions replaced.
AttrList WithCalledFunctions(const Node& node, std::vector<FunctionRef> functions);
// The first input that is passed to those functions: 1 for If and Case, otherwise 0.
inline int FirstOperand(const Node& node) { return IsIf(node.op()) || IsCase(node.op()) ? 1 : 0; }

// The bodies of CalledFunctions(node). Fails, naming the node, if one is missing or malformed, or
// if its arguments or results do not fit the node. A loop body may lack trailing resource results,
// as it does in the form that XLA lowering wants.
absl::StatusOr<std::vector<const Graph*>> CalledBodies(const Node& node);

// `root` and each body that it runs, directly or not, once each and callees before their callers,
// so `root` is last. Fails as CalledBodies() does, and on recursion.
absl::StatusOr<std::vector<const Graph*>> GraphsCalleesFirst(const Graph& root);

// Makes every body that the top-level graph runs editable, by giving each instance of a
// polymorphic function a concrete function of its own. Returns them as GraphsCalleesFirst() does.
absl::StatusOr<std::vector<Graph*>> EditableGraphsCalleesFirst(Module& module);

// Drops the functions that the top-level graph does not mention, directly or through others.
absl::Status RemoveUnusedFunctions(Module& module);

// Whether running a node may read or change state, so that it cannot be dropped, repeated or
// reordered as a pure computation could: a stateful or unknown op, or one that takes a ref.
inline bool HasState(const Node& node) { return node.operation().has_state(); }

}  // namespace graft
