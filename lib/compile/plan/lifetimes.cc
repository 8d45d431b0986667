#include "compile/plan/lifetimes.h"

#include <algorithm>

namespace graft::compile {
namespace {

class LifetimeFinder {
 public:
  explicit LifetimeFinder(const Schedule& schedule)
      : first_block_(schedule.buffers.size()),
        last_block_(schedule.buffers.size()),
        lifetimes_(schedule.buffers.size()) {
    Visit(schedule.steps, 0);
  }

  // Widens each end of a lifetime to the step around it in the block that holds both ends.
  std::vector<Lifetime> Finish() && {
    for (size_t buffer = 0; buffer < lifetimes_.size(); ++buffer) {
      int a = first_block_[buffer];
      int b = last_block_[buffer];
      while (a != b) {  // Blocks are numbered after the one around them.
        if (a > b) {
          lifetimes_[buffer].first = blocks_[a].owner.first;
          a = blocks_[a].parent;
        } else {
          lifetimes_[buffer].last = blocks_[b].owner.last;
          b = blocks_[b].parent;
        }
      }
    }
    return std::move(lifetimes_);
  }

 private:
  struct Nesting {
    int parent = 0;
    Lifetime owner;
  };

  void Touch(const Step& step, int block) {
    ForEachAccess(step, [&](const Access& access) {
      Lifetime& lifetime = lifetimes_[access.buffer];
      if (lifetime.first < 0) {
        lifetime.first = now_;
        first_block_[access.buffer] = block;
      }
      lifetime.last = now_;
      last_block_[access.buffer] = block;
    });
    ++now_;
  }

  void Visit(const std::vector<Step>& steps, int block) {
    for (const Step& step : steps) {
      const int start = now_;
      Touch(step, block);
      if (step.blocks.empty()) continue;
      const int first_inner = static_cast<int>(blocks_.size());
      const int count = static_cast<int>(step.blocks.size());
      blocks_.resize(first_inner + count);
      for (int i = 0; i < count; ++i) Visit(step.blocks[i], first_inner + i);
      std::fill_n(blocks_.begin() + first_inner, count, Nesting{block, {start, now_}});
      Touch(step, block);
    }
  }

  int now_ = 0;
  std::vector<Nesting> blocks_ = {Nesting()};
  std::vector<int> first_block_;
  std::vector<int> last_block_;
  std::vector<Lifetime> lifetimes_;
};

}  // namespace

std::vector<Lifetime> FindLifetimes(const Schedule& schedule) {
  return LifetimeFinder(schedule).Finish();
}

}  // namespace graft::compile
