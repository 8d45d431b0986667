// Applies rewrite rules to a graph until none applies. docs/rewriting.md is the guide.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graft/ir/builder.h"
#include "graft/rewrite/matcher.h"

namespace graft {

struct RewriteRule {
  std::string name;  // For messages.
  Pattern pattern;
  // Returns the value to use instead of the matched one, or a null Output to decline. It may add
  // nodes through the builder, whose errors the driver checks, and makes no other edit.
  std::function<Output(const Match& match, Builder& builder)> rewrite;
};

struct RewriteOptions {
  // Rules that go on for longer, in proportion to the graph's size, are taken to loop.
  int64_t max_rewrites_per_node = 16;
};

// Tries the rules, in order, on output 0 of each node whose other outputs are not needed, and
// again wherever a rewrite may have made one apply. Returns the number of rewrites.
//
// The replacement takes over the readers, control edges and pin of the root, and a new node also
// takes its name and device. It waits for what the matched nodes waited for. Pure nodes that lose
// their last reader are erased. No match reaches through a pinned node, which may be fed.
//
// Fails, naming the rule and the node, if a rule builds an invalid node, changes the type, reads
// the value that it replaces, or loops. The graph is then valid, with the earlier rewrites made.
// Linear in the graph and the rewrites, for a given set of rules.
absl::StatusOr<int64_t> ApplyRewrites(Graph& graph, std::span<const RewriteRule> rules,
                                      const RewriteOptions& options = {});
inline absl::StatusOr<int64_t> ApplyRewrites(Graph& graph, std::initializer_list<RewriteRule> rules,
                                             const RewriteOptions& options = {}) {
  return ApplyRewrites(graph, std::span(rules), options);
}
inline absl::StatusOr<int64_t> ApplyRewrites(Graph& graph, const RewriteRule& rule,
                                             const RewriteOptions& options = {}) {
  return ApplyRewrites(graph, {&rule, 1}, options);
}

}  // namespace graft
