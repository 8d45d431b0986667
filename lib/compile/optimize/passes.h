// The passes over a Program. Each is linear in the program and its constants.
#pragma once

#include "absl/status/statusor.h"
#include "compile/program/machine.h"
#include "compile/program/program.h"

namespace graft::compile {

// All of the passes below, in their order. No kMatMul or kConvolution is left.
absl::StatusOr<Program> Optimize(Program program, const Machine& machine);

// Computes float arithmetic on constants and assemblies of them, unless the result is much larger.
absl::StatusOr<Program> FoldArithmetic(const Program& program);

// Moves a product's constant factor for each channel into its weights, and sums the terms added to
// each channel. A batch normalisation leaves one addition.
absl::StatusOr<Program> FoldScales(const Program& program);

// Where a loop multiplies each item of a sequence by the same matrix, multiplies the whole sequence
// before the loop: one matrix product is far quicker than many matrix-vector products.
absl::StatusOr<Program> HoistProducts(const Program& program);

// Chooses an algorithm for each product and convolution, and packs its weights for it.
absl::StatusOr<Program> ExpandProducts(const Program& program, const Machine& machine);

// Makes one assembly of nested ones, such as a padded concatenation.
absl::StatusOr<Program> MergeAssemblies(const Program& program);

}  // namespace graft::compile
