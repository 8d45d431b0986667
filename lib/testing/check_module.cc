#include "graft/testing/check_module.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "graft/ir/text_form.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"

namespace graft {
namespace {

// Each line of a body is marked with its function, so that sorting keeps it apart from others.
std::vector<std::string> SortedLines(const Module& module) {
  std::vector<std::string> lines = absl::StrSplit(Print(module), '\n', absl::SkipEmpty());
  std::erase(lines, "}");
  std::string function;
  for (std::string& line : lines) {
    if (line.starts_with("func ")) function = line.substr(0, line.find('('));
    if (line.starts_with(' ')) line = Cat(function, ':', line.substr(1));
  }
  std::ranges::sort(lines);
  return lines;
}

std::string LinesOnlyIn(const std::vector<std::string>& these,
                        const std::vector<std::string>& those, std::string_view mark) {
  std::vector<std::string> lines;
  std::ranges::set_difference(these, those, std::back_inserter(lines));
  std::string text;
  for (const std::string& line : lines) Append(text, mark, line, '\n');
  return text;
}

}  // namespace

absl::Status CheckModule(const Module& module, std::string_view expected) {
  GRAFT_ASSIGN_OR_RETURN(
      const Module wanted,
      WithContext(ParseModule(expected, module.custom_ops()), "the expected module"));
  if (const absl::Status status = Verify(module); !status.ok()) {
    return FailedPrecondition(std::string(status.message()), "\nin:\n", Print(module));
  }
  const std::vector<std::string> got = SortedLines(module);
  const std::vector<std::string> want = SortedLines(wanted);
  if (got == want) return absl::OkStatus();
  return FailedPrecondition("the module differs from the expected one:\n",
                            LinesOnlyIn(want, got, "- "), LinesOnlyIn(got, want, "+ "), "It is:\n",
                            Print(module));
}

}  // namespace graft
