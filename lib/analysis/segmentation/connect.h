// The steps that make clusters connected. They touch only clusters of candidates.
#pragma once

#include <span>

#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

// Splits each cluster into the parts that its edges connect. `dependencies` must not have the
// candidates contracted. Nearly linear.
void SplitIntoParts(const Dependencies& dependencies, const Candidates& candidates,
                    Partition& partition);
// The same by data edges alone, and further where parts would wait for each other. `order` is
// topological.
void SplitIntoDataParts(const Graph& graph, std::span<const NodeId> order,
                        const Candidates& candidates, Partition& partition);

// Joins clusters across data edges wherever no other path leads from one to the other, within a
// budget that is linear in the graph. `dependencies` describes `partition` as it is on entry.
void JoinNeighbours(const Graph& graph, const Dependencies& dependencies,
                    const Candidates& candidates, Partition& partition);

}  // namespace graft::segmentation
