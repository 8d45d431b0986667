#include <bitset>
#include <memory>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "graft/analysis/segmentation.h"
#include "support/strings.h"

namespace graft {
namespace {

// Tests a node of a built-in op without reading its name. Copies of a test share one.
class OpSet {
 public:
  explicit OpSet(std::span<const std::string> names) : names_(names.begin(), names.end()) {
    for (const std::string& name : names) {
      if (const Op op = FindBuiltinOp(name); IsBuiltin(op)) builtins_.set(static_cast<size_t>(op));
    }
  }

  bool contains(const Node& node) const {
    return IsBuiltin(node.op()) ? builtins_[static_cast<size_t>(node.op())]
                                : names_.contains(ToAbsl(node.op_name()));
  }

 private:
  std::bitset<kNumBuiltinOps> builtins_;
  absl::flat_hash_set<std::string> names_;
};

}  // namespace

CandidateTest CandidateTest::OnlyOps(std::span<const std::string> op_names) {
  return
      [ops = std::make_shared<OpSet>(op_names)](const Node& node) { return ops->contains(node); };
}

CandidateTest CandidateTest::AllOpsBut(std::span<const std::string> op_names) {
  return
      [ops = std::make_shared<OpSet>(op_names)](const Node& node) { return !ops->contains(node); };
}

}  // namespace graft
