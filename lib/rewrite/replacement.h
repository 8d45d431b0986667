// Puts what a rule built in the place of what it matched.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graft/rewrite/driver.h"

namespace graft::rewrite {

class Replacer {
 public:
  explicit Replacer(Graph& graph);

  // Whether the rule changed the graph. If so, `touched` gains the nodes that are new, have a new
  // input, or may be down to one reader. If not, also on failure, the graph is as it was.
  absl::StatusOr<bool> Apply(const RewriteRule& rule, const Match& match,
                             std::vector<const Node*>& touched);

 private:
  using Nodes = std::vector<const Node*>;

  static absl::Status Check(const Node& root, Output value, const Nodes& added);
  bool MustStay(const Node& root, const Nodes& waits) const;
  absl::Status WaitForOperands(const Nodes& matched, Output value, const Nodes& added,
                               Nodes& waits);
  absl::Status Forward(const Node& root, Output value, const Nodes& waits);
  void EraseUnused(Nodes candidates, Nodes& touched);

  Graph& graph_;
  const bool has_known_results_;
  bool has_v1_control_flow_ = false;
  bool has_state_ = false;
};

}  // namespace graft::rewrite
