#include <memory>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "graft/analysis/segmentation.h"
#include "support/strings.h"

namespace graft {

// Both tables are shared, so that options are cheap to copy.
CandidateTest CandidateTest::ByOps(std::span<const std::string> op_names, bool are_supported) {
  const auto names =
      std::make_shared<absl::flat_hash_set<std::string>>(op_names.begin(), op_names.end());
  CandidateTest test = [names, are_supported](const Node& node) {
    return names->contains(ToAbsl(node.op_name())) == are_supported;
  };
  Builtins builtins;
  for (const std::string& name : op_names) {
    if (const Op op = FindBuiltinOp(name); IsBuiltin(op)) builtins.set(static_cast<size_t>(op));
  }
  test.builtins_ = std::make_shared<Builtins>(are_supported ? builtins : ~builtins);
  return test;
}

CandidateTest CandidateTest::OnlyOps(std::span<const std::string> op_names) {
  return ByOps(op_names, /*are_supported=*/true);
}

CandidateTest CandidateTest::AllOpsBut(std::span<const std::string> op_names) {
  return ByOps(op_names, /*are_supported=*/false);
}

}  // namespace graft
