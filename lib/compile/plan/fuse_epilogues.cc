#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "compile/plan/fusion.h"
#include "compile/plan/schedule.h"

namespace graft::compile {
namespace {

void CountAccesses(const std::vector<Step>& steps, std::vector<int>& counts) {
  for (const Step& step : steps) {
    ForEachAccess(step, [&](const Access& access) { ++counts[access.buffer]; });
    for (const std::vector<Step>& block : step.blocks) CountAccesses(block, counts);
  }
}

// Whether a tiled kernel can address `layout`: by axis, and with no vector across two runs.
bool SuitsTiles(const Layout& layout, const Sizes& sizes, const Machine& machine) {
  const auto axes = layout.Split(sizes);
  return axes &&
         (axes->back().digits().size() <= 1 || axes->back().innermost().size % machine.lanes == 0);
}

// `producer` with the map as its output, where the map's term `index` reads what it produces.
std::optional<Step> Merge(const Step& producer, const Step& map, int index,
                          const Machine& machine) {
  const Value instruction = producer.instruction;
  const Layout& read = map.output[index].access.layout;
  const std::optional<Layout> inverse = read.Inverse();
  if (!inverse || read.count() != instruction->count()) return std::nullopt;
  Step merged = producer;
  merged.output = map.output;
  merged.output[index] = producer.output[0];
  merged.destination = map.destination;
  bool fits = true;
  const auto reorder = [&](Layout& layout) {
    const std::optional<Layout> reordered = inverse->Then(layout);
    fits = fits && reordered &&
           (!ReadsStrided(instruction) || SuitsTiles(*reordered, instruction->sizes, machine));
    if (fits) layout = *reordered;
  };
  reorder(merged.destination.layout);
  for (Term& term : merged.output) {
    if (term.is_strided()) reorder(term.access.layout);
  }
  if (!fits || (!ReadsStrided(instruction) && !LoopsOf(merged))) return std::nullopt;
  return merged;
}

class EpilogueFuser {
 public:
  EpilogueFuser(Schedule& schedule, const Machine& machine)
      : buffers_(schedule.buffers), machine_(machine), accesses_(schedule.buffers.size()) {
    CountAccesses(schedule.steps, accesses_);
  }

  // The merged kernel takes the map's place, where all that the map reads is ready.
  void Fuse(std::vector<Step>& steps) const {
    absl::flat_hash_map<int, Step*> producers;  // By the buffer that they write.
    for (Step& step : steps) {
      for (std::vector<Step>& block : step.blocks) Fuse(block);
      if (TakesEpilogue(step)) producers[step.destination.buffer] = &step;
      for (int i = static_cast<int>(step.output.size()) - 1; i >= 0 && step.is_map(); --i) {
        if (step.output[i].opcode != Opcode::kView) continue;
        const auto found = producers.find(step.output[i].access.buffer);
        if (found == producers.end() || RaisesPeak(*found->second, step)) continue;
        if (std::optional<Step> merged = Merge(*found->second, step, i, machine_)) {
          step = *std::move(merged);
          *found->second = Step();
        }
      }
    }
    std::erase_if(steps, [](const Step& step) { return step.is_map() && step.output.empty(); });
  }

 private:
  bool TakesEpilogue(const Step& step) const {
    return !step.is_map() &&
           (ReadsStrided(step.instruction) || step.instruction->opcode == Opcode::kReduce) &&
           accesses_[step.destination.buffer] == 2;
  }

  // Memory peaks where a large image is pooled. Padding the small result afterwards costs little,
  // and keeps the padding out of the peak.
  bool RaisesPeak(const Step& producer, const Step& map) const {
    const int64_t bytes = producer.instruction->bytes();
    return producer.instruction->opcode == Opcode::kReduce && map.output.size() == 1 &&
           buffers_[map.destination.buffer].bytes > bytes &&
           std::ranges::any_of(producer.input, [&](const Term& term) {
             return term.opcode == Opcode::kView && buffers_[term.access.buffer].bytes >= 4 * bytes;
           });
  }

  const std::vector<Buffer>& buffers_;
  Machine machine_;
  std::vector<int> accesses_;
};

}  // namespace

void FuseEpilogues(Schedule& schedule, const Machine& machine) {
  EpilogueFuser(schedule, machine).Fuse(schedule.steps);
}

}  // namespace graft::compile
