#include "graft/testing/check_pass.h"

#include "graft/ir/text_form.h"
#include "graft/testing/check_module.h"

namespace graft {

absl::Status CheckPass(const Pass& pass, std::string_view before, std::string_view after,
                       const OpRegistry& custom_ops) {
  GRAFT_ASSIGN_OR_RETURN(Module module, WithContext(ParseModule(before, custom_ops), "the input"));
  Analyses analyses;
  GRAFT_RETURN_IF_ERROR(WithContext(pass.RunOnModule(module, analyses), pass.name()));
  return WithContext(CheckModule(module, after), "after ", pass.name());
}

}  // namespace graft
