#include "helpers/expect.h"

#include <cstdlib>
#include <iostream>
#include <utility>

#include "graft/testing/check_module.h"

namespace graft::test {

testing::AssertionResult Succeeded(const absl::Status& status) {
  return status.ok() ? testing::AssertionSuccess() : testing::AssertionFailure() << status;
}

testing::AssertionResult FailedWith(const absl::Status& status,
                                    std::initializer_list<std::string_view> message_parts) {
  if (status.ok()) return testing::AssertionFailure() << "it succeeded";
  const std::string message(status.message());
  for (const std::string_view part : message_parts) {
    if (message.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "\"" << part << "\" is not in: " << status;
    }
  }
  return testing::AssertionSuccess();
}

Module Parse(std::string_view text, OpRegistry custom_ops) {
  absl::StatusOr<Module> module = ParseModule(text, std::move(custom_ops));
  if (!module.ok()) {
    std::cerr << module.status() << " in:\n" << text << '\n';
    std::abort();
  }
  return *std::move(module);
}

testing::AssertionResult Matches(const Module& module, std::string_view expected) {
  return Succeeded(CheckModule(module, expected));
}

}  // namespace graft::test
