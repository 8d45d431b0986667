// Which nodes go into each If.
#pragma once

#include <vector>

#include "passes/functionalize/convert.h"

namespace graft::functionalize {

// Merges and waits of a conditional, with all that they need from its arms.
struct Piece {
  std::vector<const Node*> merges;
  std::vector<int> waits;
  std::vector<const Node*> nodes;
  std::vector<const Node*> switches;
};

// Splits a step into pieces that share no node and no Switch, so that using one conditional's
// result never runs another. Everything in a piece is in the order of its ids.
std::vector<Piece> FindPieces(const Step& step, Conversion& conversion);

}  // namespace graft::functionalize
