#include "graft/instrumentation.h"

#include <ostream>

#include "graft/ir/text_form.h"
#include "graft/ir/verifier.h"

namespace graft {

absl::Status VerifyEachPass::BeforePass(const Pass& /*pass*/, const Module& module) {
  return WithContext(Verify(module), "it was given a broken module");
}

absl::Status VerifyEachPass::AfterPass(const Pass& /*pass*/, const Module& module, bool changed) {
  return changed ? WithContext(Verify(module), "it broke the module") : absl::OkStatus();
}

absl::Status DumpAfterChange::AfterPass(const Pass& pass, const Module& module, bool changed) {
  if (changed) out_ << "# after " << pass.name() << '\n' << Print(module);
  return absl::OkStatus();
}

absl::Status PassTimer::BeforePass(const Pass& /*pass*/, const Module& /*module*/) {
  start_ = std::chrono::steady_clock::now();
  return absl::OkStatus();
}

absl::Status PassTimer::AfterPass(const Pass& pass, const Module& /*module*/, bool /*changed*/) {
  const auto elapsed = std::chrono::steady_clock::now() - start_;
  timings_.push_back({std::string(pass.name()), elapsed});
  return absl::OkStatus();
}

}  // namespace graft
