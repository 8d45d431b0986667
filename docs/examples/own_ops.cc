// graft as the IR of an image pipeline that has nothing to do with TensorFlow.
#include <iostream>

#include "graft/analysis/segmentation.h"
#include "graft/ir/builder.h"
#include "graft/ir/text_form.h"
#include "graft/passes/eliminate.h"
#include "graft/support/status.h"

absl::Status Run() {
  graft::OpRegistry ops;
  for (const char* signature : {
           "Camera() -> (image: uint8) stateful",
           "Blur(image: T) -> (blurred: T) {T: type, radius: int >= 1 = 1}",
           "Sharpen(image: T) -> (sharpened: T) {T: type}",
           "FindFaces(image: T) -> (mask: T) {T: type}",
           "Blend(layers: N*T) -> (image: T) {N: int >= 2, T: type}",
       }) {
    GRAFT_RETURN_IF_ERROR(ops.Add(signature));
  }

  graft::Module module(ops);
  graft::Builder builder(module.main());
  const graft::Output frame = builder.Add("frame", "Camera");
  const graft::Output soft = builder.Add("soft", "Blur", {frame}, {{"radius", 3}});
  const graft::Output soft_again = builder.Add("soft_again", "Blur", {frame}, {{"radius", 3}});
  const graft::Output faces =
      builder.Add("faces", "FindFaces", {builder.Add("crisp", "Sharpen", {soft})});
  const graft::Output out =
      builder.Add("out", "Blend", {builder.Add("edges", "Sharpen", {faces}), soft_again});
  GRAFT_RETURN_IF_ERROR(builder.status());
  module.main().SetPinned(*out.node);

  GRAFT_RETURN_IF_ERROR(graft::EliminateCommonSubexpressions(module.main()).status());
  std::cout << graft::Print(module);

  const std::vector<std::string> shader_ops = {"Blur", "Sharpen", "Blend"};
  GRAFT_ASSIGN_OR_RETURN(
      const graft::Segmentation shaders,
      graft::SegmentGraph(module.main(),
                          {.is_candidate = graft::CandidateTest::OnlyOps(shader_ops)}));
  for (const graft::Segment& shader : shaders) {
    std::cout << "shader " << shader.index() << ':';
    for (const graft::Node* node : shader.nodes()) std::cout << ' ' << node->name();
    std::cout << '\n';
  }
  return absl::OkStatus();
}

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
