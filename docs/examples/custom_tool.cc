// The whole `graft` command, with one more pass:
//   custom_tool opt classifier.pbtxt --passes strip-checks --print
#include "graft/ir/builder.h"
#include "graft/tool.h"

class StripChecks final : public graft::GraphPass {
 public:
  std::string_view name() const override { return "strip-checks"; }
  std::string_view description() const override { return "Turns CheckNumerics into Identity"; }

  absl::Status Run(graft::Graph& graph, graft::Analyses& /*analyses*/) const override {
    graft::Builder builder(graph);
    for (const graft::Node& node : graph.nodes()) {
      if (node.op() != graft::Op::kCheckNumerics) continue;
      const graft::Output same = builder.Identity(node.name(), node.input(0));
      GRAFT_RETURN_IF_ERROR(builder.status());
      graph.Replace(node, *same.node);
    }
    return absl::OkStatus();
  }
};

int main(int argc, char** argv) {
  graft::ToolExtensions extensions;
  extensions.passes.Add(StripChecks());
  return graft::RunTool(argc, argv, extensions);
}
