#include "analysis/shape_refiner/rule_cache.h"

#include <algorithm>
#include <cstdint>

#include "absl/hash/hash.h"
#include "ops/shape_functions/context/digest.h"

namespace graft::internal {
namespace {

// A graph whose layers all differ would only fill the table.
constexpr size_t kMaxAnswers = 4096;

}  // namespace

bool RuleCache::Covers(Op op) {
  switch (op) {
    case Op::kAvgPool:
    case Op::kBatchMatMulV2:
    case Op::kBiasAdd:
    case Op::kConcatV2:
    case Op::kConv2D:
    case Op::kDepthwiseConv2dNative:
    case Op::kFusedBatchNorm:
    case Op::kFusedBatchNormV3:
    case Op::kMatMul:
    case Op::kMaxPool:
    case Op::kMean:
    case Op::kPad:
    case Op::kReshape:
    case Op::kSplit:
    case Op::kStridedSlice:
    case Op::kSum:
    case Op::kTranspose:
      return true;
    default:
      return false;
  }
}

RuleCache::Question RuleCache::Ask(const Node& node, const FactTable& table, SymbolPool& pool) {
  Question question;
  if (2 * node.input_edges().size() > question.lists.size()) return question;
  Shape* list = question.lists.data();
  for (const Edge& edge : node.input_edges()) {
    const Facts& facts = table[edge.source()];
    // The rank or length of an integer operand may be guessed from the node that made it.
    if (!facts.shape.is_static() && edge.index() > 0 && IsInteger(edge.source().dtype())) {
      return question;
    }
    *list++ = pool.Resolve(facts.shape);
    *list++ = pool.Resolve(facts.elements);
  }
  question.operation = &node.operation();
  return question;
}

size_t RuleCache::Hash::operator()(const Question& question) const {
  uint64_t digest = Digest(0, question.operation);
  for (const Shape list : question.lists) digest = Digest(digest, list);
  return absl::HashOf(digest);
}

bool RuleCache::Recall(const Question& question, std::span<Facts> outputs) const {
  const auto found = answers_.find(question);
  if (found == answers_.end()) return false;
  std::ranges::copy(found->second, outputs.begin());
  return true;
}

void RuleCache::Remember(const Question& question, std::span<const Facts> outputs) {
  if (answers_.size() < kMaxAnswers) answers_.emplace(question, arena_.Copy(outputs));
}

}  // namespace graft::internal
