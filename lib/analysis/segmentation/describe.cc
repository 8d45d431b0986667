#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "graft/analysis/segment_reasons.h"
#include "graft/support/text.h"
#include "support/plural.h"

namespace graft {
namespace {

constexpr size_t kRowsShown = 20;

// A heading and the first of `count` rows; nothing if there are none.
std::string Section(std::string_view heading, size_t count,
                    absl::FunctionRef<std::string(size_t)> row) {
  if (count == 0) return "";
  std::string text = Cat("\n", heading, "\n");
  for (size_t at = 0; at < std::min(count, kRowsShown); ++at) Append(text, "  ", row(at), "\n");
  if (count > kRowsShown) Append(text, "  ... and ", count - kRowsShown, " more\n");
  return text;
}

std::string DescribeRanking(std::span<const OpGain> ranking) {
  return Section(
      "Unsupported ops, by what supporting each would gain:\n"
      "  launches saved  nodes gained  segments saved  op",
      ranking.size(), [&](size_t at) {
        const OpGain& gain = ranking[at];
        return absl::StrFormat("%14d  %12d  %14d  %s (%s)", gain.launches_saved(),
                               gain.nodes_gained, gain.segments_saved, gain.op,
                               Count(gain.refused_nodes, "node"));
      });
}

std::string DescribeLeftOut(const Segmentation& segmentation, const SegmentExplainer& explainer) {
  struct Row {
    std::string reasons;
    const Node* first;
    int count = 0;
  };
  std::vector<Row> rows;
  absl::flat_hash_map<std::string, size_t> index;
  for (const Node& node : segmentation.graph().nodes()) {
    if (segmentation.SegmentOf(node) != nullptr) continue;
    std::string reasons = Join(explainer.WhyLeftOut(node), "; ");
    const auto [entry, is_new] = index.try_emplace(reasons, rows.size());
    if (is_new) rows.push_back({std::move(reasons), &node});
    ++rows[entry->second].count;
  }
  std::ranges::stable_sort(rows, std::greater(), &Row::count);
  return Section("Nodes left out:", rows.size(), [&](size_t at) {
    const Row& row = rows[at];
    return Cat(absl::StrFormat("%6d  ", row.count), row.reasons, " ('", row.first->name(), "'",
               row.count > 1 ? ", ...)" : ")");
  });
}

std::string DescribeBoundaries(const Segmentation& segmentation, const SegmentExplainer& explainer,
                               std::span<const SegmentBoundary> boundaries) {
  return Section("Boundaries between segments:", boundaries.size(), [&](size_t at) {
    const auto [from, to] = boundaries[at];
    return Cat(from, " -> ", to, ": ", explainer.WhyApart(segmentation[from], segmentation[to]));
  });
}

std::string DescribeValues(std::string_view heading, std::span<const SegmentValue> values) {
  return Section(heading, values.size(), [&](size_t at) {
    const SegmentValue& each = values[at];
    return Cat(each.value, ": ", each.dtype, each.shape.has_rank() ? ToString(each.shape) : "");
  });
}

}  // namespace

std::string DescribeSegments(const Segmentation& segmentation, std::span<const OpGain> ranking) {
  const SegmentExplainer explainer(segmentation);
  return Cat(segmentation.num_nodes(), " of ", Count(segmentation.graph().num_nodes(), "node"),
             " in ", Count(segmentation.size(), "segment"), "\n", DescribeRanking(ranking),
             DescribeLeftOut(segmentation, explainer),
             DescribeBoundaries(segmentation, explainer, explainer.Boundaries()));
}

std::string DescribePlacement(const Segmentation& segmentation, const Node& node) {
  const SegmentExplainer explainer(segmentation);
  const Segment* segment = segmentation.SegmentOf(node);
  if (segment == nullptr) {
    return Cat(node, " is in no segment: ", Join(explainer.WhyLeftOut(node), "; "), "\n");
  }
  std::vector<SegmentBoundary> boundaries = explainer.Boundaries();
  std::erase_if(boundaries, [&](SegmentBoundary boundary) {
    return boundary.from != segment->index() && boundary.to != segment->index();
  });
  return Cat(node, " is in segment ", segment->index(), ", which has ",
             Count(segment->nodes().size(), "node"), "\n",
             DescribeValues("Inputs:", segment->Inputs()),
             DescribeValues("Outputs:", segment->Outputs()),
             DescribeBoundaries(segmentation, explainer, boundaries));
}

}  // namespace graft
