// Each buffer in turn goes into the lowest gap among those that are in use with it. No one order is
// best for every model, so a few are tried. Placed buffers are listed by the spans of time that
// they touch, so that a buffer meets only its near neighbours.
#include <algorithm>
#include <numeric>
#include <utility>

#include "compile/plan/lifetimes.h"
#include "compile/plan/schedule.h"

namespace graft::compile {
namespace {

struct Tenant {
  int buffer = 0;
  Lifetime lifetime;
  int64_t bytes = 0;
  int64_t pressure = 0;  // The most bytes that are in use at one time of its life.
  int64_t offset = 0;
};

// Returns how many bytes they take together.
int64_t PlaceInOrder(std::vector<Tenant>& tenants, int num_times) {
  constexpr int kSpan = 64;
  std::vector<std::vector<const Tenant*>> placed(CeilDiv(num_times, kSpan));
  std::vector<std::pair<int64_t, int64_t>> taken;
  int64_t total = 0;
  for (Tenant& tenant : tenants) {
    const auto [first, last] = tenant.lifetime;
    taken.clear();
    for (int span = first / kSpan; span <= last / kSpan; ++span) {
      for (const Tenant* other : placed[span]) {
        const int meeting = std::max(first, other->lifetime.first);
        if (meeting / kSpan == span && meeting <= std::min(last, other->lifetime.last)) {
          taken.emplace_back(other->offset, other->offset + other->bytes);
        }
      }
      placed[span].push_back(&tenant);
    }
    std::ranges::sort(taken);
    tenant.offset = 0;
    for (const auto& [from, to] : taken) {
      if (tenant.offset + tenant.bytes <= from) break;
      tenant.offset = std::max(tenant.offset, to);
    }
    total = std::max(total, tenant.offset + tenant.bytes);
  }
  return total;
}

// Sets each tenant's pressure, and returns the greatest: no placement takes less.
int64_t MeasurePressure(std::vector<Tenant>& tenants, int num_times) {
  std::vector<int64_t> in_use(num_times + 1);
  for (const Tenant& tenant : tenants) {
    in_use[tenant.lifetime.first] += tenant.bytes;
    in_use[tenant.lifetime.last + 1] -= tenant.bytes;
  }
  std::partial_sum(in_use.begin(), in_use.end(), in_use.begin());
  for (Tenant& tenant : tenants) {
    tenant.pressure = *std::max_element(in_use.begin() + tenant.lifetime.first,
                                        in_use.begin() + tenant.lifetime.last + 1);
  }
  return std::ranges::max(in_use);
}

using Rank = std::pair<int64_t, int64_t>;  // The highest goes first.
constexpr Rank (*kOrders[])(const Tenant&) = {
    [](const Tenant& tenant) { return Rank(tenant.bytes, 0); },
    [](const Tenant& tenant) { return Rank(tenant.pressure, tenant.bytes); },
    [](const Tenant& tenant) { return Rank(tenant.pressure, -tenant.lifetime.first); },
};

}  // namespace

void AllocateScratch(Schedule& schedule) {
  const std::vector<Lifetime> lifetimes = FindLifetimes(schedule);
  std::vector<Tenant> tenants;
  int num_times = 0;
  for (int i = 0; i < std::ssize(lifetimes); ++i) {
    const Buffer& buffer = schedule.buffers[i];
    if (buffer.kind != Buffer::Kind::kScratch || lifetimes[i].first < 0) continue;
    tenants.push_back({i, lifetimes[i], RoundUp(buffer.bytes, kBufferAlignment)});
    num_times = std::max(num_times, lifetimes[i].last + 1);
  }
  const int64_t least_possible = MeasurePressure(tenants, num_times);
  schedule.scratch_bytes = INT64_MAX;
  for (const auto rank : kOrders) {
    std::ranges::stable_sort(tenants, std::greater<>(), rank);
    const int64_t bytes = PlaceInOrder(tenants, num_times);
    if (bytes >= schedule.scratch_bytes) continue;
    schedule.scratch_bytes = bytes;
    for (const Tenant& tenant : tenants) schedule.buffers[tenant.buffer].place = tenant.offset;
    if (bytes == least_possible) break;
  }
}

}  // namespace graft::compile
