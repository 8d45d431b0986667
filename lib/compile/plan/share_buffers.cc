// A kernel that fills its destination, and reads a source for the last time and only where it
// writes, may as well have had the source in the destination all along, provided that nothing else
// used the destination meanwhile. One forward scan renames such sources; copies become copies to
// themselves and go. Nearly linear in the schedule.
#include <numeric>

#include "compile/plan/lifetimes.h"
#include "compile/plan/schedule.h"

namespace graft::compile {
namespace {

class BufferSharer {
 public:
  explicit BufferSharer(const Schedule& schedule)
      : buffers_(schedule.buffers),
        lifetimes_(FindLifetimes(schedule)),
        latest_use_(buffers_.size(), -1),
        replacement_(buffers_.size()) {
    std::iota(replacement_.begin(), replacement_.end(), 0);
  }

  void Share(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      for (const Term& term : step.output) {
        if (term.opcode == Opcode::kView && TryShare(step, Resolve(term.access.buffer))) break;
      }
      Pass(step);
      for (const std::vector<Step>& block : step.blocks) Share(block);
      if (!step.blocks.empty()) Pass(step);
    }
  }

  void Rename(std::vector<Step>& steps) {
    for (Step& step : steps) {
      ForEachMutableAccess(step, [&](Access& access) { access.buffer = Resolve(access.buffer); });
      for (std::vector<Step>& block : step.blocks) Rename(block);
    }
    std::erase_if(steps, [](const Step& step) {
      return step.is_map() && step.output.size() == 1 && step.output[0].opcode == Opcode::kView &&
             step.output[0].access == step.destination;
    });
  }

 private:
  int Resolve(int buffer) {
    while (replacement_[buffer] != buffer) {
      buffer = replacement_[buffer] = replacement_[replacement_[buffer]];
    }
    return buffer;
  }

  void Pass(const Step& step) {
    const int now = static_cast<int>(history_.size());
    ForEachAccess(step, [&](const Access& access) { latest_use_[Resolve(access.buffer)] = now; });
    history_.push_back(&step);
  }

  // Whether `step` fills its destination, and reads `buffer` only where it is about to write.
  bool CanOverwrite(const Step& step, int buffer) {
    const Access& destination = step.destination;
    if (destination.buffer < 0) return false;
    const int size = ElementSize(destination.dtype);
    const int64_t bytes = destination.layout.count() * size;
    if (bytes != buffers_[destination.buffer].bytes || bytes != buffers_[buffer].bytes)
      return false;
    int other_reads = 0;
    ForEachAccess(step, [&](const Access& access) {
      other_reads += &access != &destination && Resolve(access.buffer) == buffer;
    });
    for (const Term& term : step.output) {
      other_reads -= term.opcode == Opcode::kView && Resolve(term.access.buffer) == buffer &&
                     term.access.layout == destination.layout && ElementSize(term.dtype) == size;
    }
    return other_reads == 0;
  }

  bool Reads(const Step& step, int buffer) {
    bool reads = false;
    ForEachAccess(step, [&](const Access& access) {
      reads |= &access != &step.destination && Resolve(access.buffer) == buffer;
    });
    return reads;
  }

  bool TryShare(const Step& step, int source) {
    const int target = Resolve(step.destination.buffer);
    const Lifetime lifetime = lifetimes_[source];
    if (buffers_[source].kind != Buffer::Kind::kScratch || lifetime.last != std::ssize(history_) ||
        !CanOverwrite(step, source) || Reads(step, target) ||
        latest_use_[target] > lifetime.first) {
      return false;
    }
    // The source may have been made from the target, if that too can be done in place.
    if (latest_use_[target] == lifetime.first) {
      const Step& maker = *history_[lifetime.first];
      if (!CanOverwrite(maker, target) || Resolve(maker.destination.buffer) != source) return false;
    }
    replacement_[source] = target;
    lifetimes_[target].first = std::min(lifetimes_[target].first, lifetime.first);
    return true;
  }

  const std::vector<Buffer>& buffers_;
  std::vector<Lifetime> lifetimes_;
  std::vector<int> latest_use_;
  std::vector<int> replacement_;
  std::vector<const Step*> history_;  // By time.
};

}  // namespace

void ShareBuffers(Schedule& schedule) {
  BufferSharer sharer(schedule);
  sharer.Share(schedule.steps);
  sharer.Rename(schedule.steps);
}

}  // namespace graft::compile
