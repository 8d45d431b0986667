// Ready-made ways to watch a pipeline: pass one to PassManager::Watch().
#pragma once

#include <chrono>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "graft/pass_manager.h"

namespace graft {

// Verifies the module after each pass that changes it, so that a broken one is blamed on the pass
// that broke it. A module that is already broken when a pass starts is reported as such.
class VerifyEachPass final : public Instrument {
 public:
  absl::Status BeforePass(const Pass& pass, const Module& module) override;
  absl::Status AfterPass(const Pass& pass, const Module& module, bool changed) override;
};

// Prints the module's text form after each pass that changes it.
class DumpAfterChange final : public Instrument {
 public:
  explicit DumpAfterChange(std::ostream& out) : out_(out) {}

  absl::Status AfterPass(const Pass& pass, const Module& module, bool changed) override;

 private:
  std::ostream& out_;
};

// Records the wall time of each pass.
class PassTimer final : public Instrument {
 public:
  struct Timing {
    std::string pass;
    std::chrono::duration<double, std::milli> elapsed;
  };

  absl::Status BeforePass(const Pass& pass, const Module& module) override;
  absl::Status AfterPass(const Pass& pass, const Module& module, bool changed) override;

  std::span<const Timing> timings() const { return timings_; }  // In the order of running.

 private:
  std::chrono::steady_clock::time_point start_;
  std::vector<Timing> timings_;
};

}  // namespace graft
