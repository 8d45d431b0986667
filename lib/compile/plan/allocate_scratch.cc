// Largest first, each buffer goes into the lowest gap among those that are in use with it. Placed
// buffers are listed by the spans of time they touch, so a buffer meets only its near neighbours.
#include <algorithm>
#include <utility>

#include "compile/plan/lifetimes.h"
#include "compile/plan/schedule.h"

namespace graft::compile {

void AllocateScratch(Schedule& schedule) {
  constexpr int kSpan = 64;
  std::vector<Buffer>& buffers = schedule.buffers;
  const std::vector<Lifetime> lifetimes = FindLifetimes(schedule);
  std::vector<int> order;
  int end = 0;
  for (int i = 0; i < std::ssize(buffers); ++i) {
    if (buffers[i].kind == Buffer::Kind::kScratch && lifetimes[i].first >= 0) order.push_back(i);
    end = std::max(end, lifetimes[i].last);
  }
  std::ranges::stable_sort(order, std::greater<>(), [&](int i) { return buffers[i].bytes; });

  std::vector<std::vector<int>> placed((end / kSpan) + 1);
  std::vector<std::pair<int64_t, int64_t>> taken;
  for (const int index : order) {
    const Lifetime lifetime = lifetimes[index];
    taken.clear();
    for (int span = lifetime.first / kSpan; span <= lifetime.last / kSpan; ++span) {
      for (const int other : placed[span]) {
        const int meeting = std::max(lifetime.first, lifetimes[other].first);
        if (meeting / kSpan == span && meeting <= std::min(lifetime.last, lifetimes[other].last)) {
          taken.emplace_back(buffers[other].place, buffers[other].place + buffers[other].bytes);
        }
      }
      placed[span].push_back(index);
    }
    std::ranges::sort(taken);
    Buffer& buffer = buffers[index];
    for (const auto& [from, to] : taken) {
      if (buffer.place + buffer.bytes <= from) break;
      buffer.place = std::max(buffer.place, RoundUp(to, kBufferAlignment));
    }
    schedule.scratch_bytes =
        std::max(schedule.scratch_bytes, RoundUp(buffer.place + buffer.bytes, kBufferAlignment));
  }
}

}  // namespace graft::compile
