#include "analysis/shape_refiner/rule_cache.h"

#include <algorithm>
#include <array>
#include <memory>

#include "absl/hash/hash.h"

namespace graft::internal {
namespace {

// A graph whose layers all differ would only fill the table.
constexpr size_t kMaxEntries = 4096;
constexpr size_t kUsualNumEntries = 100;
constexpr int kMaxInputsInQuestion = 8;

constexpr auto kIsCovered = [] {
  std::array<bool, static_cast<int>(Op::kUnknown) + 1> is_covered = {};
  for (const Op op : {Op::kAdd,
                      Op::kAddV2,
                      Op::kAvgPool,
                      Op::kBatchMatMulV2,
                      Op::kBiasAdd,
                      Op::kConcatV2,
                      Op::kConv2D,
                      Op::kDepthwiseConv2dNative,
                      Op::kEinsum,
                      Op::kExpandDims,
                      Op::kFill,
                      Op::kFusedBatchNorm,
                      Op::kFusedBatchNormV3,
                      Op::kGatherV2,
                      Op::kMatMul,
                      Op::kMax,
                      Op::kMaxPool,
                      Op::kMaximum,
                      Op::kMean,
                      Op::kMinimum,
                      Op::kMul,
                      Op::kPack,
                      Op::kPad,
                      Op::kProd,
                      Op::kRange,
                      Op::kRealDiv,
                      Op::kReshape,
                      Op::kShape,
                      Op::kSlice,
                      Op::kSoftmax,
                      Op::kSplit,
                      Op::kSquaredDifference,
                      Op::kSqueeze,
                      Op::kStridedSlice,
                      Op::kSub,
                      Op::kSum,
                      Op::kTile,
                      Op::kTranspose,
                      Op::kUnpack}) {
    is_covered[static_cast<int>(op)] = true;
  }
  return is_covered;
}();

}  // namespace

bool RuleCache::ByQuestion::operator()(const Entry* a, const Entry* b) const {
  return std::ranges::equal(a->question, b->question, std::equal_to());
}

bool RuleCache::Covers(Op op) { return kIsCovered[static_cast<int>(op)]; }

[[gnu::flatten]] RuleCache::Entry* RuleCache::EntryFor(const Node& node, const FactTable& table) {
  if (node.num_inputs() > kMaxInputsInQuestion) return nullptr;
  std::array<const void*, 1 + (2 * kMaxInputsInQuestion)> words;
  size_t length = 0;
  words[length++] = &node.operation();
  for (const Edge& edge : node.input_edges()) {
    const Facts& facts = table[edge.source()];
    // The rank or length of an operand may be guessed from the Pack that made it.
    if (edge.producer().op() == Op::kPack && !facts.shape.is_static()) return nullptr;
    words[length++] = &facts.shape.list();
    words[length++] = &facts.elements.list();
  }
  Entry wanted = {.question = {words.data(), length}};
  wanted.hash = absl::HashOf(Words{wanted.question});
  if (const auto found = entries_.find(&wanted); found != entries_.end()) return *found;
  return entries_.size() < kMaxEntries ? Add(wanted) : nullptr;
}

[[gnu::noinline]] RuleCache::Entry* RuleCache::Add(Entry entry) {
  if (entries_.empty()) entries_.reserve(kUsualNumEntries);
  entry.question = pool_.arena().Copy(entry.question);
  return *entries_.insert(std::construct_at(pool_.arena().Allocate<Entry>(), entry)).first;
}

bool RuleCache::Recall(const Entry& entry, std::span<Facts> outputs) const {
  if (entry.answer == nullptr) return false;
  if (entry.num_lessons != pool_.num_lessons() && entry.is_symbolic) return false;
  for (size_t port = 0; port < outputs.size(); ++port) outputs[port] = entry.answer[port];
  return true;
}

void RuleCache::Remember(Entry& entry, std::span<const Facts> outputs) {
  entry.answer = pool_.arena().Copy(outputs).data();
  entry.num_lessons = pool_.num_lessons();
  entry.is_symbolic = std::ranges::any_of(entry.question.subspan(1), [](const void* list) {
    return SymbolPool::MayHaveSymbols(Shape(*static_cast<const DimList*>(list)));
  });
}

}  // namespace graft::internal
