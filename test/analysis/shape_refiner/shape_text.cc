#include "analysis/shape_refiner/shape_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "helpers/expect.h"
#include "ir/polynomial.h"

namespace graft::test {
namespace {

using internal::Atom;

std::optional<int64_t> SubstituteAtom(const Atom& atom, const SymbolValues& values) {
  std::vector<int64_t> operands;
  for (const Dim operand : atom.operands) {
    const std::optional<int64_t> value = Substitute(operand, values);
    if (!value) return std::nullopt;
    operands.push_back(*value);
  }
  switch (atom.kind) {
    case Atom::Kind::kSymbol: {
      const auto found = values.find(ToString(atom.dim()));
      return found != values.end() ? std::optional(found->second) : std::nullopt;
    }
    case Atom::Kind::kFloorDiv:
    case Atom::Kind::kQuotient:
      return FloorDiv(operands[0], operands[1]).constant();
    case Atom::Kind::kMin:
      return std::ranges::min(operands);
    case Atom::Kind::kMax:
      return std::ranges::max(operands);
    case Atom::Kind::kBroadcast:
      std::erase(operands, 1);
      return operands.empty() ? 1 : operands[0];
  }
  return std::nullopt;
}

}  // namespace

std::string ShapeText(Shape shape) {
  std::string text;
  for (const char letter : ToString(shape)) {
    if (!text.ends_with('?') || !absl::ascii_isdigit(letter)) text += letter;
  }
  return text;
}

void ExpectRefined(std::string_view module_text, std::initializer_list<ExpectedShape> expected,
                   const RefineShapesOptions& options) {
  const Module module = Parse(module_text);
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main(), options));
  for (const auto& [tensor, shape] : expected) {
    ASSERT_OK_AND_ASSIGN(const Output output, module.main().GetOutput(tensor));
    EXPECT_EQ(ShapeText(shapes[output]), shape) << tensor << " in" << module_text;
  }
}

absl::Status RefineText(std::string_view module_text) {
  return RefineShapes(Parse(module_text).main()).status();
}

std::optional<int64_t> Substitute(Dim dim, const SymbolValues& values) {
  if (!dim.is_symbolic()) return dim.constant();
  int64_t sum = 0;
  for (const internal::Term& term : dim.polynomial().terms) {
    int64_t product = term.coefficient;
    for (const Atom* atom : term.atoms()) {
      const std::optional<int64_t> factor = SubstituteAtom(*atom, values);
      if (!factor) return std::nullopt;
      product *= *factor;
    }
    sum += product;
  }
  return sum;
}

}  // namespace graft::test
