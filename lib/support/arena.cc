#include "support/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace graft {
namespace {

// Blocks grow, so a small graph takes little memory, but stay small enough for malloc to reuse.
constexpr size_t kFirstBlockSize = size_t{4} << 10;
constexpr size_t kLargestSmallBlockSize = size_t{64} << 10;

// After that many, they are huge pages, which spare a large graph its page faults and TLB misses.
constexpr size_t kNumSmallBlocks = 64;
constexpr size_t kHugePageSize = size_t{2} << 20;

}  // namespace

void Arena::AddBlock(size_t at_least) {
  const bool is_huge = blocks_.size() >= kNumSmallBlocks;
  const size_t unit = is_huge ? kHugePageSize : alignof(std::max_align_t);
  const size_t wanted =
      std::max(at_least, std::min(kFirstBlockSize * (blocks_.size() + 1), kLargestSmallBlockSize));
  const size_t size = (wanted + unit - 1) / unit * unit;
  const std::align_val_t alignment{unit};
  std::unique_ptr<void, Free> block(::operator new(size, alignment), Free{alignment});
  next_ = static_cast<std::byte*>(blocks_.emplace_back(std::move(block)).get());
  end_ = next_ + size;
#ifdef MADV_HUGEPAGE
  if (is_huge) madvise(next_, size, MADV_HUGEPAGE);
#endif
}

}  // namespace graft
