// The register-tiled matrix product, on which convolutions are built too.
#pragma once

#include "compile/emit/kernel.h"

namespace graft::compile {

struct TiledProduct {
  Sizes sizes;     // Of the result: [batch, rows, columns].
  Strided left;    // [batch, rows, k]
  Pointer panels;  // [batch, panels, k, width]
  int64_t width = 0;
  // Takes each vector of the result.
  absl::FunctionRef<void(const Point& point, Val sum)> write;
  int write_code_size = 1;
  Val is_odd_turn;  // As in Kernel.
};

void EmitProduct(Code& code, const TiledProduct& product);

}  // namespace graft::compile
