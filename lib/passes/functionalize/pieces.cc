// A search backwards from each Merge and wait. Searches that meet are joined by union-find.
#include "passes/functionalize/pieces.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"

namespace graft::functionalize {
namespace {

class PieceFinder {
 public:
  PieceFinder(const Step& step, const Nesting& nesting)
      : step_(step), nesting_(nesting), leaders_(step.ends.size() + step.waits.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  std::vector<Piece> Run(std::span<const Wait> waits) {
    std::vector<const Node*> merges = step_.ends;
    std::ranges::sort(merges, {}, &Node::id);
    for (const Node* merge : merges) {
      ForEachProducer(*merge, [&](const Node& producer) { Claim(producer); });
      FinishSearch();
    }
    for (const int wait : step_.waits) {
      Claim(*waits[wait].producer);
      FinishSearch();
    }

    std::vector<Piece> pieces(leaders_.size());
    int search = 0;
    for (const Node* merge : merges) pieces[Leader(search++)].merges.push_back(merge);
    for (const int wait : step_.waits) pieces[Leader(search++)].waits.push_back(wait);
    std::ranges::sort(claimed_, {}, &Node::id);
    for (const Node* node : claimed_) {
      Piece& piece = pieces[Leader(owners_[node])];
      (IsSwitch(node->op()) ? piece.switches : piece.nodes).push_back(node);
    }
    std::erase_if(pieces,
                  [](const Piece& piece) { return piece.merges.empty() && piece.waits.empty(); });
    return pieces;
  }

 private:
  int Leader(int search) {
    for (; leaders_[search] != search; search = leaders_[search]) {
      leaders_[search] = leaders_[leaders_[search]];
    }
    return search;
  }

  void Claim(const Node& node) {
    const bool belongs = nesting_.ConstructOf(nesting_.of(node)) == step_.construct ||
                         nesting_.IsEntrance(node, step_.construct);
    if (!belongs) return;
    const auto [owner, is_new] = owners_.try_emplace(&node, search_);
    if (is_new) return claimed_.push_back(&node);
    const int ours = Leader(search_);
    const int theirs = Leader(owner->second);
    leaders_[std::max(ours, theirs)] = std::min(ours, theirs);
  }

  void FinishSearch() {
    for (; num_expanded_ < claimed_.size(); ++num_expanded_) {
      const Node& node = *claimed_[num_expanded_];
      if (!IsSwitch(node.op())) ForEachProducer(node, [&](const Node& from) { Claim(from); });
    }
    ++search_;
  }

  const Step& step_;
  const Nesting& nesting_;
  std::vector<int> leaders_;  // By search.
  int search_ = 0;
  absl::flat_hash_map<const Node*, int> owners_;
  std::vector<const Node*> claimed_;
  size_t num_expanded_ = 0;
};

}  // namespace

std::vector<Piece> FindPieces(const Step& step, const Nesting& nesting,
                              std::span<const Wait> waits) {
  return PieceFinder(step, nesting).Run(waits);
}

}  // namespace graft::functionalize
