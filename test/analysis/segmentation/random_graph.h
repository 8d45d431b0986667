#pragma once

#include <bitset>
#include <cstdint>
#include <utility>
#include <vector>

#include "graft/ir/module.h"

namespace graft::test {

// A random graph with control edges and stateful ops, and the truth about it as it was generated.
struct RandomGraph {
  struct Options {
    bool v1_control_flow = true;
    bool devices = true;
    bool batches = true;
    bool reverse_names = false;  // The same graph, with names that sort the other way.
  };

  static constexpr int kMaxNodes = 512;

  RandomGraph(uint32_t seed, const Options& options);

  Module module;
  // By node id. Nodes of one scope are in one loop frame and one arm.
  std::vector<int> scopes;
  std::vector<int> batches;  // Which placeholder's batch a node's first operand has.
  // Every dependency but back edges, and from a loop's Enter and NextIteration nodes to its exits.
  std::vector<std::pair<int, int>> dependencies;
};

// Which vertices can be reached from each along one edge or more.
using Closure = std::vector<std::bitset<RandomGraph::kMaxNodes>>;
Closure TransitiveClosure(int num_vertices, const std::vector<std::pair<int, int>>& edges);

}  // namespace graft::test
