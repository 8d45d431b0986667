// A compiler for a device that knows three ops. It cuts out what it can run, emits code for each
// piece, and leaves its own op in the graph in the piece's place.
#include <iostream>
#include <map>

#include "graft/ir/text_form.h"
#include "graft/ir/traversal.h"
#include "graft/passes/encapsulate.h"
#include "graft/support/status.h"

using graft::Op;

const std::map<Op, std::string_view> kInstructions = {
    {Op::kAddV2, "add"}, {Op::kMul, "mul"}, {Op::kRelu, "relu"}};

absl::Status Emit(const graft::Function& function) {
  GRAFT_ASSIGN_OR_RETURN(const graft::Graph* body, function.Body());
  GRAFT_ASSIGN_OR_RETURN(const auto order, graft::TopologicalOrder(*body));
  std::cout << "kernel " << function.name() << ":\n";
  for (const graft::Node* node : order) {
    std::vector<std::string> operands;
    for (const graft::Edge& edge : node->input_edges())
      operands.push_back(graft::Cat('r', edge.producer().id()));
    const std::string_view instruction = node->op() == Op::kArg      ? "load"
                                         : node->op() == Op::kRetval ? "store"
                                                                     : kInstructions.at(node->op());
    std::cout << graft::Cat("  r", node->id(), " = ", instruction, '(', graft::Join(operands),
                            ")\n");
  }
  return absl::OkStatus();
}

absl::StatusOr<const graft::Operation*> MakeLaunch(graft::Module& module,
                                                   const graft::Segment& /*segment*/,
                                                   const graft::Function& function) {
  GRAFT_RETURN_IF_ERROR(Emit(function));
  const graft::OpSignature& signature = function.signature();
  return module.MakeOperation("NpuLaunch", {{"kernel", function.name()},
                                            {"N", std::ssize(signature.inputs)},
                                            {"M", std::ssize(signature.outputs)}});
}

absl::Status Run() {
  graft::OpRegistry ops;
  GRAFT_RETURN_IF_ERROR(
      ops.Add("NpuLaunch(in: N*float) -> (out: M*float) {N: int, M: int, kernel: string}"));
  GRAFT_ASSIGN_OR_RETURN(graft::Module module, graft::ParseModule(R"(
    x = Placeholder() {dtype=float, shape=<batch, 8>}
    square = Mul(x, x)
    sum = AddV2(square, x)
    error = Erf(sum)
    gated = Mul(error, sum)
    positive = Relu(gated)
    y = Identity(positive)
  )",
                                                                  ops));

  const auto can_run = [](const graft::Node& node) {
    return kInstructions.contains(node.op()) && node.output().dtype() == graft::DataType::kFloat;
  };
  GRAFT_RETURN_IF_ERROR(
      graft::Encapsulate(module, {.backends = {{.backend = "npu", .is_candidate = can_run}},
                                  .make_op = MakeLaunch})
          .status());
  std::cout << graft::Print(module.main());
  return absl::OkStatus();
}

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
