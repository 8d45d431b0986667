// The steps that make clusters connected. They touch only clusters of candidates.
#pragma once

#include <span>

#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

enum class ConnectedBy { kDataEdges, kAnyEdges };

// Splits each cluster into connected parts. `order` is topological. Nearly linear.
void SplitIntoConnectedParts(std::span<const Node* const> order, const Candidates& candidates,
                             ConnectedBy connected_by, Partition& partition);

// Joins clusters across data edges wherever no other path leads from one to the other, within a
// budget that is linear in the graph. `dependencies` describes `partition` as it is on entry.
void JoinNeighbours(const Graph& graph, const Dependencies& dependencies,
                    const Candidates& candidates, Partition& partition);

}  // namespace graft::segmentation
