#include "ops/geometry/einsum.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "graft/ir/limits.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft::geometry {
namespace {

constexpr std::string_view kEllipsis = "...";

// The letters of one operand or of the result.
struct Term {
  int num_letters() const { return static_cast<int>(before.size() + after.size()); }

  std::string_view before;  // The ellipsis, if there is one.
  std::string_view after;
  bool has_ellipsis = false;
};

absl::StatusOr<Term> ParseTerm(std::string_view text) {
  const size_t at = text.find(kEllipsis);
  Term term = {text, {}, at != std::string_view::npos};
  if (term.has_ellipsis) {
    term.before = text.substr(0, at);
    term.after = text.substr(at + kEllipsis.size());
  }
  if (std::ranges::count(text, '.') != (term.has_ellipsis ? std::ssize(kEllipsis) : 0)) {
    return InvalidArgument("'", text, "' has a dot outside its one ellipsis");
  }
  if (text.size() > kMaxRank + kEllipsis.size()) return InvalidArgument("a term is too long");
  return term;
}

// How many axes the term's ellipsis stands for.
absl::StatusOr<int> EllipsisRank(const Term& term, int rank) {
  if (rank < 0) {
    if (term.has_ellipsis) return Unimplemented("an operand with an ellipsis has unknown rank");
    return 0;
  }
  const int rest = rank - term.num_letters();
  if (rest < 0 || (rest > 0 && !term.has_ellipsis)) {
    return InvalidArgument(term.num_letters(), " labels do not fit an operand of rank ", rank);
  }
  return rest;
}

// Numbers letters in the order of `letters`, to which new ones are added.
Labels NumberLabels(const Term& term, int ellipsis_rank, int num_broadcast, std::string& letters) {
  Labels labels;
  const auto add_letters = [&](std::string_view text) {
    for (const char letter : text) {
      const size_t position = std::min(letters.find(letter), letters.size());
      if (position == letters.size()) letters += letter;
      labels.push_back(num_broadcast + static_cast<int>(position));
    }
  };
  add_letters(term.before);
  for (int i = ellipsis_rank; i > 0; --i) labels.push_back(num_broadcast - i);
  add_letters(term.after);
  return labels;
}

absl::StatusOr<Einsum> Parse(std::string_view equation, std::span<const int> ranks) {
  const std::vector<absl::string_view> sides = absl::StrSplit(ToAbsl(equation), "->");
  if (sides.size() != 2) return InvalidArgument("it needs one '->'");
  const std::vector<absl::string_view> operands = absl::StrSplit(sides[0], ',');
  if (operands.size() > 2 || operands.size() != ranks.size()) {
    return InvalidArgument("it has ", operands.size(), " terms for ", ranks.size(),
                           " operands, of which there may be one or two");
  }

  Einsum einsum;
  Term terms[2];
  int ellipsis_ranks[2] = {};
  for (size_t i = 0; i < ranks.size(); ++i) {
    GRAFT_ASSIGN_OR_RETURN(terms[i], ParseTerm(ToStd(operands[i])));
    GRAFT_ASSIGN_OR_RETURN(ellipsis_ranks[i], EllipsisRank(terms[i], ranks[i]));
  }
  const int num_broadcast = std::max(ellipsis_ranks[0], ellipsis_ranks[1]);
  std::string letters;
  for (size_t i = 0; i < ranks.size(); ++i) {
    einsum.inputs.push_back(NumberLabels(terms[i], ellipsis_ranks[i], num_broadcast, letters));
  }
  const size_t num_letters = letters.size();

  GRAFT_ASSIGN_OR_RETURN(const Term result, ParseTerm(ToStd(sides[1])));
  if (num_broadcast > 0 && !result.has_ellipsis)
    return InvalidArgument("the result needs an ellipsis");
  einsum.output = NumberLabels(result, num_broadcast, num_broadcast, letters);
  if (letters.size() > num_letters) return InvalidArgument("no operand has '", letters.back(), "'");
  einsum.num_broadcast_labels = num_broadcast;
  einsum.num_labels = num_broadcast + static_cast<int>(num_letters);
  return einsum;
}

}  // namespace

absl::StatusOr<Einsum> ParseEinsum(std::string_view equation, std::span<const int> ranks) {
  return WithContext(Parse(equation, ranks), "equation '", equation, "'");
}

}  // namespace graft::geometry
