#include "analysis/shape_refiner/rule_cache.h"

#include <algorithm>
#include <array>
#include <new>

#include "absl/hash/hash.h"
#include "analysis/shape_refiner/values.h"

namespace graft::internal {
namespace {

// A graph whose layers all differ would only fill the table.
constexpr size_t kMaxEntries = 4096;
// A small graph repeats too little to repay the table.
constexpr int kNumIgnored = 64;
constexpr size_t kUsualNumEntries = 100;
constexpr int kMaxInputsInQuestion = 8;

enum class Coverage : uint8_t { kNever, kAlways, kForItsValues };

constexpr auto kCoverage = [] {
  std::array<Coverage, static_cast<int>(Op::kUnknown) + 1> by_op = {};
  for (const Op op : {Op::kAvgPool,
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
                      Op::kMean,
                      Op::kPack,
                      Op::kPad,
                      Op::kProd,
                      Op::kRange,
                      Op::kReshape,
                      Op::kShape,
                      Op::kSlice,
                      Op::kSplit,
                      Op::kSqueeze,
                      Op::kStridedSlice,
                      Op::kSum,
                      Op::kTile,
                      Op::kTranspose,
                      Op::kUnpack}) {
    by_op[static_cast<int>(op)] = Coverage::kAlways;
  }
  for (const Op op : {Op::kAdd, Op::kAddV2, Op::kFloorDiv, Op::kFloorMod, Op::kMaximum,
                      Op::kMinimum, Op::kMul, Op::kSub}) {
    by_op[static_cast<int>(op)] = Coverage::kForItsValues;
  }
  return by_op;
}();

std::span<const RuleCache::Input> InputsOf(const RuleCache::Question& question) {
  return {question.inputs, question.operation->input_types().size()};
}

bool IsSymbolic(const RuleCache::Input& input) {
  return SymbolPool::MayHaveSymbols(Shape(*input.shape)) ||
         SymbolPool::MayHaveSymbols(Shape(*input.elements));
}

}  // namespace

bool RuleCache::ByContent::operator()(const Question* a, const Question* b) const {
  return a->operation == b->operation && std::ranges::equal(InputsOf(*a), InputsOf(*b));
}

bool RuleCache::Covers(const Node& node) {
  const Coverage coverage = kCoverage[static_cast<int>(node.op())];
  if (coverage == Coverage::kNever || node.num_inputs() > kMaxInputsInQuestion) return false;
  return coverage == Coverage::kAlways || IsIndexType(node.operation().output_types()[0]);
}

[[gnu::flatten]] RuleCache::Entry* RuleCache::EntryFor(const Node& node, const FactTable& table) {
  if (num_ignored_ < kNumIgnored) {
    ++num_ignored_;
    return nullptr;
  }
  std::array<Input, kMaxInputsInQuestion> inputs;
  Input* input = inputs.data();
  for (const Edge& edge : node.input_edges()) {
    const Facts& facts = table[edge];
    *input++ = {&facts.shape.list(), &facts.elements.list()};
  }
  Question question = {&node.operation(), inputs.data()};
  question.hash = absl::HashOf(question.operation, BytesOf(InputsOf(question)));
  if (const auto found = entries_.find(&question); found != entries_.end()) {
    return static_cast<Entry*>(*found);
  }
  return entries_.size() < kMaxEntries ? Add(question) : nullptr;
}

[[gnu::noinline]] RuleCache::Entry* RuleCache::Add(const Question& question) {
  Arena& arena = pool_.arena();
  auto* entry = new (arena.Allocate<Entry>())
      Entry{{question.operation, arena.Copy(InputsOf(question)).data(), question.hash}};
  WithRoom(entries_, kUsualNumEntries).insert(entry);
  return entry;
}

bool RuleCache::Recall(const Entry& entry, std::span<Facts> outputs) const {
  if (entry.answer == nullptr) return false;
  // What has been learnt since may give a better answer.
  if (entry.num_lessons != pool_.num_lessons() &&
      std::ranges::any_of(InputsOf(entry), IsSymbolic)) {
    return false;
  }
  for (size_t port = 0; port < outputs.size(); ++port) outputs[port] = entry.answer[port];
  return true;
}

void RuleCache::Remember(Entry& entry, std::span<const Facts> outputs) {
  entry.answer = pool_.arena().Copy(outputs).data();
  entry.num_lessons = pool_.num_lessons();
}

}  // namespace graft::internal
