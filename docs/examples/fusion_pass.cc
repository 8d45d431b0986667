// A pass that fuses MatMul, BiasAdd and Relu into TensorFlow's _FusedMatMul.
#include <iostream>

#include "graft/ir/text_form.h"
#include "graft/pass_manager.h"
#include "graft/rewrite/driver.h"

absl::StatusOr<int64_t> FuseDenseLayers(graft::Graph& graph) {
  using graft::Op;
  using graft::Pattern;
  const Pattern x, weights, bias;
  const Pattern product =
      Pattern(Op::kMatMul, {x, weights}).WithAttr("T", graft::DataType::kFloat).WithOneUse();
  const Pattern sum = Pattern(Op::kBiasAdd, {product, bias}).WithOneUse();

  const auto fuse = [&](const graft::Match& match, graft::Builder& builder) {
    const graft::Node& matmul = match.node(product);
    return builder.Add("dense", "_FusedMatMul", {match[x], match[weights], match[bias]},
                       {{"transpose_a", matmul.attr("transpose_a")},
                        {"transpose_b", matmul.attr("transpose_b")},
                        {"fused_ops", std::vector<std::string>{"BiasAdd", "Relu"}}});
  };
  return graft::ApplyRewrites(graph, {"fuse-dense", Pattern(Op::kRelu, {sum}), fuse});
}

absl::Status Run() {
  GRAFT_ASSIGN_OR_RETURN(graft::Module module, graft::ParseModule(R"(
    x = Placeholder() {dtype=float, shape=<batch, 4>}
    w = Const() {value=float<4, 2>[0.5]}
    b = Const() {value=float<2>[1, -1]}
    product = MatMul(x, w)
    sum = BiasAdd(product, b)
    y = Relu(sum)
  )"));
  graft::PassManager pipeline;
  pipeline.Add(graft::MakeGraphPass(
      "fuse-dense", "Fuses dense layers",
      [](graft::Graph& graph, graft::Analyses&) { return FuseDenseLayers(graph).status(); }));
  GRAFT_RETURN_IF_ERROR(pipeline.Run(module));
  std::cout << graft::Print(module);
  return absl::OkStatus();
}

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
