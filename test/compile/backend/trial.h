// Builds a program with its inputs, compiles it, and runs it.
#pragma once

#include <cstdint>
#include <ostream>
#include <random>
#include <vector>

#include "compile/backend.h"
#include "compile/backend/reference.h"
#include "compile/program/builder.h"
#include "gtest/gtest.h"

namespace graft::compile {

struct Platform {
  const char* name = "Host";
  TargetOptions target;
  // Kernels shaped for another machine: LLVM splits vectors that are too wide for this one.
  int lanes = 0;
  int registers = 0;
};
inline void PrintTo(const Platform& platform, std::ostream* out) { *out << platform.name; }

// The host, the kernels of AVX-512 and of NEON on the host, and the x86-64 baseline.
std::vector<Platform> Platforms();

class Trial : public Builder {
 public:
  explicit Trial(uint32_t seed = 0) : random_(seed) {}

  int64_t Pick(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  Value Feed(DataType dtype, const Sizes& sizes, Array elements);
  // Random floats in [-1, 1], or small integers.
  Value Input(const Sizes& sizes, DataType dtype = DataType::kFloat);
  Value Weights(const Sizes& sizes);
  // Runs `body` on `state` for the int32 counter 0, 1, ... below `count`.
  Values Repeat(Value count, Values state, absl::FunctionRef<Values(Value, Values)> body);

  void Keep(Value result) { results_.push_back(result); }
  void Assign(Value argument, Value value) { updates_.push_back({argument, value}); }

  // Each of these finishes the program.
  Program Build();
  Outcome Interpreted() { return Interpret(Build(), inputs_); }
  Outcome Run(const Platform& platform = {}) { return Execute(Build(), platform); }
  testing::AssertionResult MatchesReference(const Platform& platform = {});

 private:
  Array Random(const Sizes& sizes, DataType dtype);
  Outcome Execute(Program program, const Platform& platform) const;

  std::mt19937 random_;
  std::vector<Array> inputs_;
  Values results_;
  std::vector<Update> updates_;
};

}  // namespace graft::compile
