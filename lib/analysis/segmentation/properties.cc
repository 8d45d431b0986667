#include "analysis/segmentation/properties.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_split.h"
#include "graft/support/text.h"
#include "support/strings.h"

namespace graft::segmentation {
namespace {

constexpr std::string_view Device::* kDeviceFields[] = {
    &Device::job, &Device::replica, &Device::task, &Device::type, &Device::id, &Device::malformed};

std::pair<std::string_view, std::string_view> SplitAtColon(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {text, {}};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

bool ParseField(std::string_view field, Device& device) {
  auto [key, value] = SplitAtColon(field);
  if (key == "job") {
    device.job = value;
  } else if (key == "replica") {
    device.replica = value;
  } else if (key == "task") {
    device.task = value;
  } else if (key == "device") {
    std::tie(device.type, device.id) = SplitAtColon(value);
  } else if (key == "cpu" || key == "CPU") {
    std::tie(device.type, device.id) = std::pair("CPU", value);
  } else if (key == "gpu" || key == "GPU") {
    std::tie(device.type, device.id) = std::pair("GPU", value);
  } else {
    return false;
  }
  return true;
}

bool Differ(const Device& a, const Device& b) {
  if (a.malformed != b.malformed) return true;
  return std::ranges::any_of(kDeviceFields, [&](auto field) {
    return !(a.*field).empty() && !(b.*field).empty() && a.*field != b.*field;
  });
}

std::shared_ptr<const Device> Combine(Device a, const Device& b) {
  for (const auto field : kDeviceFields) {
    if ((a.*field).empty()) a.*field = b.*field;
  }
  return std::make_shared<Device>(a);
}

}  // namespace

std::shared_ptr<const Device> ParseDevice(std::string_view name) {
  if (name.empty()) return nullptr;
  Device device;
  for (const absl::string_view field : absl::StrSplit(ToAbsl(name), '/', absl::SkipEmpty())) {
    if (!ParseField(ToStd(field), device))
      return std::make_shared<Device>(Device{.malformed = name});
  }
  for (const auto field : kDeviceFields) {
    if (device.*field == "*") device.*field = {};
  }
  return std::make_shared<Device>(device);
}

std::string ToString(const Device& device) {
  std::string name(device.malformed);
  if (!device.job.empty()) Append(name, "/job:", device.job);
  if (!device.replica.empty()) Append(name, "/replica:", device.replica);
  if (!device.task.empty()) Append(name, "/task:", device.task);
  if (!device.type.empty()) {
    Append(name, "/device:", device.type, ":", device.id.empty() ? "*" : device.id);
  }
  return name;
}

Obstacle Conflict(const ClusterProperties& a, const ClusterProperties& b) {
  if (a.context != b.context) return Obstacle::kContext;
  if (a.group != b.group) return Obstacle::kGroup;
  if (a.device && b.device && Differ(*a.device, *b.device)) return Obstacle::kDevice;
  if (a.batch_size && b.batch_size && !ProvablyEqual(*a.batch_size, *b.batch_size)) {
    return Obstacle::kBatch;
  }
  if (a.max_batch_size && b.max_batch_size && *a.max_batch_size != *b.max_batch_size) {
    return Obstacle::kBatch;
  }
  return Obstacle::kNone;
}

std::optional<ClusterProperties> Merge(const ClusterProperties& a, const ClusterProperties& b) {
  if (Conflict(a, b) != Obstacle::kNone) return std::nullopt;
  ClusterProperties merged = a;
  if (b.device) merged.device = a.device ? Combine(*a.device, *b.device) : b.device;
  if (!a.batch_size) merged.batch_size = b.batch_size;
  if (!a.max_batch_size) merged.max_batch_size = b.max_batch_size;
  return merged;
}

}  // namespace graft::segmentation
