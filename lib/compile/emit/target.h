// LLVM's code generator for one machine.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "compile/backend.h"
#include "compile/emit/code.h"
#include "llvm-c/TargetMachine.h"

namespace graft::compile {

class Target {
 public:
  // Fails on a triple that is not x86-64 or aarch64, and on an unknown CPU or feature.
  static absl::StatusOr<Target> Create(const TargetOptions& options);

  const Machine& machine() const { return machine_; }
  const std::string& triple() const { return triple_; }
  const std::string& data_layout() const { return data_layout_; }
  int pointer_bytes() const { return pointer_bytes_; }

  // The bytes of an object file. It optimises `code` in place.
  absl::StatusOr<std::string> Compile(Code& code) const;

 private:
  Target() = default;

  std::shared_ptr<LLVMOpaqueTargetMachine> generator_;
  Machine machine_;
  std::string triple_;
  std::string data_layout_;
  int pointer_bytes_ = 0;
};

}  // namespace graft::compile
