// Teaches graft two ops: their signatures, and what they do to shapes.
#include <iostream>

#include "graft/analysis/shape_refiner.h"
#include "graft/ir/text_form.h"
#include "graft/support/status.h"

// Cuts each [height, width] image into n * n tiles.
void CutTilesShape(graft::ShapeContext& c) {
  const graft::Dims images = c.Input(0, /*rank=*/3);
  const graft::Dim n = c.attr("n").integer();
  c.SetOutput(0, {images[0] * n * n, c.DivideExactly(images[1], n), c.DivideExactly(images[2], n)});
}

absl::Status Run() {
  graft::OpRegistry ops;
  GRAFT_RETURN_IF_ERROR(ops.Add("CutTiles(images: T) -> (tiles: T) {T: type, n: int >= 1}"));
  GRAFT_RETURN_IF_ERROR(ops.Add("RowSums(x: float) -> (sums: float)"));

  graft::ShapeRegistry shape_functions;
  GRAFT_RETURN_IF_ERROR(shape_functions.Add("CutTiles", CutTilesShape));
  GRAFT_RETURN_IF_ERROR(shape_functions.Add("RowSums", "[b..., n] -> [b...]"));

  // For a file, LoadGraphDef(path, {.custom_ops = ops}).
  GRAFT_ASSIGN_OR_RETURN(const graft::Module module, graft::ParseModule(R"(
    images = Placeholder() {dtype=float, shape=<batch, 16, 16>}
    tiles = CutTiles(images) {n=2}
    sums = RowSums(tiles)
  )",
                                                                        ops));
  GRAFT_ASSIGN_OR_RETURN(const graft::Shapes shapes,
                         graft::RefineShapes(module.main(), {.shape_functions = &shape_functions}));
  for (const graft::Node& node : module.main().nodes()) {
    std::cout << graft::Cat(node.output(), " is ", shapes[node.output()], '\n');
  }
  return absl::OkStatus();
}

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
