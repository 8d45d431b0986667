// A search backwards from each Merge and wait. Searches that meet are joined by union-find.
#include "passes/functionalize/pieces.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "graft/analysis/union_find.h"

namespace graft::functionalize {
namespace {

// The earliest of some searches that have met, which keeps the pieces in order.
struct FirstSearch {
  friend std::optional<FirstSearch> Merge(FirstSearch a, FirstSearch b) {
    return a.index < b.index ? a : b;
  }

  int index = 0;
};

class PieceFinder {
 public:
  PieceFinder(const Step& step, Conversion& conversion)
      : step_(step), nesting_(conversion.nesting), claimed_by_(conversion.claimed_by) {
    searches_.Add({search_});
  }

  std::vector<Piece> Run(std::span<const Wait> waits) {
    std::vector<const Node*> merges = step_.ends;
    SortById(merges);
    for (const Node* merge : merges) {
      ForEachProducer(*merge, [&](const Node& producer) { Claim(producer); });
      FinishSearch();
    }
    for (const int wait : step_.waits) {
      Claim(*waits[wait].producer);
      FinishSearch();
    }

    std::vector<Piece> pieces(search_);
    int search = 0;
    for (const Node* merge : merges) pieces[Leader(search++)].merges.push_back(merge);
    for (const int wait : step_.waits) pieces[Leader(search++)].waits.push_back(wait);
    SortById(claimed_);
    for (const Node* node : claimed_) {
      Piece& piece = pieces[Leader(std::exchange(claimed_by_[*node], 0) - 1)];
      (IsSwitch(node->op()) ? piece.switches : piece.nodes).push_back(node);
    }
    std::erase_if(pieces,
                  [](const Piece& piece) { return piece.merges.empty() && piece.waits.empty(); });
    return pieces;
  }

 private:
  int Leader(int search) { return searches_.PropertyOf(search).index; }

  void Claim(const Node& node) {
    if (const int search = claimed_by_[node] - 1; search >= 0) {
      if (search != search_) searches_.Union(search_, search);
    } else if (nesting_.ConstructOf(nesting_.of(node)) == step_.construct ||
               nesting_.IsEntrance(node, step_.construct)) {
      claimed_by_[node] = search_ + 1;
      claimed_.push_back(&node);
    }
  }

  void FinishSearch() {
    for (; num_expanded_ < claimed_.size(); ++num_expanded_) {
      const Node& node = *claimed_[num_expanded_];
      if (!IsSwitch(node.op())) ForEachProducer(node, [&](const Node& from) { Claim(from); });
    }
    searches_.Add({++search_});
  }

  const Step& step_;
  const Nesting& nesting_;
  NodeMap<int>& claimed_by_;
  UnionFind<FirstSearch> searches_;
  int search_ = 0;  // The one under way.
  std::vector<const Node*> claimed_;
  size_t num_expanded_ = 0;
};

}  // namespace

std::vector<Piece> FindPieces(const Step& step, Conversion& conversion) {
  return PieceFinder(step, conversion).Run(conversion.waits);
}

}  // namespace graft::functionalize
