// Pictures of graphs, in Graphviz's DOT language. See docs/pictures.md.
#pragma once

#include <string>

#include "graft/ir/graph.h"

namespace graft {

class Segmentation;
class Shapes;

// All pointers are optional, and belong to the graph that is drawn.
struct DotOptions {
  const Shapes* shapes = nullptr;          // Labels edges.
  const Segmentation* segments = nullptr;  // Draws each segment as a coloured cluster.
  // If positive, the nodes of a segment that share this many leading name scopes become one box:
  // at 2, "net/block1/conv" and "net/block1/relu" are "net/block1".
  int fold_depth = 0;
  bool hide_constants = false;  // And each Identity that reads one.
  // Draws only what is within `radius` edges of this node, which is never folded or hidden.
  const Node* focus = nullptr;
  int radius = 3;
};

// Linear in the graph. Whatever bytes a name holds, they stay text.
std::string ToDot(const Graph& graph, const DotOptions& options = {});

}  // namespace graft
