#include "tool/model_input/exit_status.h"

#include <iostream>

#include "absl/strings/cord.h"

namespace graft::tool {
namespace {

constexpr char kUsagePayload[] = "graft/wrong-usage";

}  // namespace

absl::Status AsWrongUsage(absl::Status status) {
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

int Finish(const absl::Status& status) {
  if (!status.ok()) {
    std::cerr << "graft: " << status.message() << '\n';
    return status.GetPayload(kUsagePayload).has_value() ? kWrongUsage : kRefused;
  }
  if (std::cout.flush()) return 0;
  std::cerr << "graft: cannot write to standard output\n";
  return kRefused;
}

void PrintNote(std::string_view note) { std::cerr << "graft: note: " << note << '\n'; }

}  // namespace graft::tool
