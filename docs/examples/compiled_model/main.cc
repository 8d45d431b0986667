// Calls a model that was compiled when this program was built. It links neither graft nor LLVM.
#include <cstdio>

#include "xor_net.h"

int main() {
  XorNetModel model;
  for (unsigned row = 0; row < 4; ++row) {
    model.arg_bits(row, 0) = row >= 2 ? 1 : 0;
    model.arg_bits(row, 1) = row % 2 == 1 ? 1 : 0;
  }
  if (model.Run() != 0) return 1;
  for (unsigned row = 0; row < 4; ++row) {
    std::printf("%g xor %g = %g\n", model.arg_bits(row, 0), model.arg_bits(row, 1),
                model.result_answer(row, 0));
  }
}
