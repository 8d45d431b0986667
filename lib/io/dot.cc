#include "graft/io/dot.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "graft/analysis/segmentation.h"
#include "graft/ir/node_map.h"
#include "graft/ir/shapes.h"
#include "graft/ir/traversal.h"
#include "graft/support/text.h"
#include "support/strings.h"

namespace graft {
namespace {

constexpr int kNone = -1;
constexpr size_t kOpsNamedInFold = 3;
constexpr size_t kMaxLineLength = 48;
constexpr size_t kMaxSizeLength = 20;

struct Colours {
  std::string_view fill;
  std::string_view line;
};

constexpr Colours kSegmentColours[] = {
    {"#dbeafe", "#3b82f6"}, {"#dcfce7", "#22a355"}, {"#fef3c7", "#d99a0b"}, {"#ede9fe", "#8b5cf6"},
    {"#ccfbf1", "#14a896"}, {"#fce7f3", "#ec4899"}, {"#ecfccb", "#74b416"}, {"#ffedd5", "#f97316"}};

constexpr std::string_view kPreamble = R"(digraph {
  graph [fontname="Helvetica", fontsize=11, nodesep=0.25, ranksep=0.3, newrank=true];
  node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled", fillcolor=white,
        color="#64748b", height=0.3, margin="0.1,0.04"];
  edge [fontname="Helvetica", fontsize=9, color="#64748b", fontcolor="#475569", arrowsize=0.6];
)";

// One line of a quoted label. A long one keeps its end, which tells names apart best. Graphviz
// reads entities and backslashes there, and bytes that are not UTF-8 make it misread the file.
std::string Line(std::string_view text) {
  std::string line = text.size() > kMaxLineLength ? "..." : "";
  text.remove_prefix(text.size() - std::min(text.size(), kMaxLineLength));
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      Append(line, '\\', c);
    } else if (c == '&') {
      line += "&amp;";
    } else if (c >= ' ' && c <= '~') {
      line += c;
    } else {
      Append(line, "\\", absl::CHexEscape({&c, 1}));
    }
  }
  return line;
}

// A size whose formula is too long to read at a glance is drawn as unknown.
std::string Brief(Shape shape) {
  if (!shape.has_rank()) return ToString(shape);
  std::vector<std::string> sizes;
  for (const Dim dim : shape.dims()) {
    sizes.push_back(ToString(dim));
    if (sizes.back().size() > kMaxSizeLength) sizes.back() = "?";
  }
  return Cat("[", Join(sizes), "]");
}

// The first `depth` scopes of a name, or all of it.
std::string_view LeadingScopes(std::string_view name, int depth) {
  for (size_t end = 0; end < name.size(); ++end) {
    if (name[end] == '/' && --depth == 0) return name.substr(0, end);
  }
  return name;
}

// A node, or the nodes of one scope and segment.
struct Box {
  const Node* first = nullptr;
  int segment = kNone;
  int num_nodes = 0;
  std::vector<std::string_view> ops = {};  // The first few, and one more to show that there are.
  bool is_cut_off = false;                 // It has neighbours beyond the radius.
};

class Picture {
 public:
  Picture(const Graph& graph, const DotOptions& options)
      : options_(options), box_of_(graph, kNone) {
    const NodeSet near = NearFocus(graph);
    for (const Node& node : graph.nodes()) {
      if (options.focus != nullptr ? near.contains(node) : !IsHidden(node)) Place(node);
    }
    for (const Node& node : graph.nodes()) {
      if (!IsHidden(node)) Connect(node);
    }
  }

  std::string Text() const {
    std::vector<std::string> clusters(options_.segments != nullptr ? options_.segments->size() : 0);
    std::string text(kPreamble);
    for (size_t id = 0; id < boxes_.size(); ++id) {
      const Box& box = boxes_[id];
      const bool is_outside = box.segment == kNone;
      Append(is_outside ? text : clusters[box.segment], is_outside ? "  n" : "    n", id,
             " [label=\"", Label(box), "\"", Style(box), "];\n");
    }
    for (size_t index = 0; index < clusters.size(); ++index) {
      if (!clusters[index].empty()) text += Cluster((*options_.segments)[index], clusters[index]);
    }
    return Cat(text, arrows_, "}\n");
  }

 private:
  bool IsHidden(const Node& node) const {
    if (!options_.hide_constants || &node == options_.focus) return false;
    return (node.op() == Op::kIdentity ? *node.input(0).node : node).op() == Op::kConst;
  }

  NodeSet NearFocus(const Graph& graph) const {
    if (options_.focus == nullptr) return {};
    NodeSet near(graph);
    std::vector<const Node*> ring;
    const auto reach = [&](const Node& node) {
      if (!IsHidden(node) && near.insert(node)) ring.push_back(&node);
    };
    reach(*options_.focus);
    for (int distance = 0; distance < options_.radius && !ring.empty(); ++distance) {
      for (const Node* node : std::exchange(ring, {})) {
        ForEachProducer(*node, reach);
        ForEachConsumer(*node, reach);
      }
    }
    return near;
  }

  void Place(const Node& node) {
    const Segment* home =
        options_.segments != nullptr ? options_.segments->SegmentOf(node) : nullptr;
    const int segment = home != nullptr ? home->index() : kNone;
    int id = static_cast<int>(boxes_.size());
    if (options_.fold_depth > 0 && &node != options_.focus) {
      const std::string_view scope = LeadingScopes(node.name(), options_.fold_depth);
      id = folds_.try_emplace({segment, ToAbsl(scope)}, id).first->second;
    }
    if (std::cmp_equal(id, boxes_.size())) boxes_.push_back({.first = &node, .segment = segment});
    box_of_[node] = id;

    Box& box = boxes_[id];
    ++box.num_nodes;
    const bool is_notable = node.op() != Op::kConst && node.op() != Op::kIdentity;
    if (is_notable && box.ops.size() <= kOpsNamedInFold &&
        std::ranges::count(box.ops, node.op_name()) == 0) {
      box.ops.push_back(node.op_name());
    }
  }

  void Connect(const Node& node) {
    if (options_.fold_depth <= 0) drawn_.clear();  // No other node's arrows end at this box.
    for (const Edge& edge : node.input_edges()) {
      if (!NeedsArrow(edge.producer(), node)) continue;
      std::string style = IsBackEdge(edge.producer(), node) ? "constraint=false " : "";
      if (const std::string label = Label(edge.source()); !label.empty()) {
        Append(style, "label=\" ", label, "\"");
      }
      AddArrow(edge.producer(), node, style);
    }
    for (const ControlEdge& edge : node.control_inputs()) {
      if (NeedsArrow(edge.producer(), node)) AddArrow(edge.producer(), node, "style=dashed");
    }
  }

  // Also notes a box whose neighbour is not drawn.
  bool NeedsArrow(const Node& producer, const Node& consumer) {
    const int from = box_of_[producer];
    const int to = box_of_[consumer];
    if (from == to || IsHidden(producer)) return false;
    if (from != kNone && to != kNone) return true;
    boxes_[std::max(from, to)].is_cut_off = true;
    return false;
  }

  void AddArrow(const Node& producer, const Node& consumer, std::string_view style) {
    const std::string arrow = Cat("  n", box_of_[producer], " -> n", box_of_[consumer],
                                  style.empty() ? "" : Cat(" [", style, "]"), ";\n");
    if (drawn_.insert(arrow).second) arrows_ += arrow;
  }

  std::string Label(Output value) const {
    const bool shows_port = value.port > 0 && boxes_[box_of_[*value.node]].num_nodes == 1;
    std::string label = shows_port ? Cat(":", value.port) : "";
    if (options_.shapes != nullptr) {
      Append(label, shows_port ? " " : "", Line(Brief(options_.shapes->shape(value))));
    }
    return label;
  }

  std::string Label(const Box& box) const {
    if (box.num_nodes == 1) return Cat(Line(box.first->name()), "\\n", Line(box.first->op_name()));
    std::vector<std::string_view> ops = box.ops;
    if (ops.size() > kOpsNamedInFold) ops.back() = "...";
    return Cat(Line(LeadingScopes(box.first->name(), options_.fold_depth)), " (", box.num_nodes,
               " nodes)", ops.empty() ? "" : "\\n", Line(Join(ops)));
  }

  std::string Style(const Box& box) const {
    std::string style;
    if (box.num_nodes > 1) style += ", shape=box3d";
    if (box.is_cut_off) style += ", style=\"rounded,filled,dashed\"";
    if (box.first == options_.focus) style += ", penwidth=3, color=black";
    if (options_.segments != nullptr && box.segment == kNone) style += ", fillcolor=\"#e2e8f0\"";
    return style;
  }

  static std::string Cluster(const Segment& segment, std::string_view boxes) {
    const Colours colours = kSegmentColours[segment.index() % std::size(kSegmentColours)];
    const std::string& backend = segment.backend_name();
    return Cat("  subgraph cluster_", segment.index(), " {\n    graph [label=\"segment ",
               segment.index(), backend.empty() ? "" : ": ", Line(backend),
               "\", labeljust=l, style=\"rounded,filled\", fillcolor=\"", colours.fill,
               "\", color=\"", colours.line, "\"];\n", boxes, "  }\n");
  }

  const DotOptions& options_;
  std::vector<Box> boxes_;
  NodeMap<int> box_of_;
  absl::flat_hash_map<std::pair<int, absl::string_view>, int> folds_;  // By segment and scope.
  std::string arrows_;
  absl::flat_hash_set<std::string> drawn_;
};

}  // namespace

std::string ToDot(const Graph& graph, const DotOptions& options) {
  return Picture(graph, options).Text();
}

}  // namespace graft
