// Every symbol records the node that made it up. The reason is put into words only here.
#include <algorithm>
#include <string>
#include <vector>

#include "graft/analysis/shape_refiner.h"
#include "ir/fact_table.h"
#include "ir/polynomial.h"

namespace graft {
namespace {

using internal::Atom;
using internal::FactTable;
using internal::Origin;
using internal::Reason;

void CollectSymbols(Dim dim, std::vector<const Atom*>& symbols) {
  if (!dim.is_symbolic()) return;
  for (const internal::Term& term : dim.polynomial().terms) {
    for (const Atom* atom : term.atoms()) {
      for (const Dim operand : atom->operands) CollectSymbols(operand, symbols);
      if (atom->kind == Atom::Kind::kSymbol && std::ranges::count(symbols, atom) == 0) {
        symbols.push_back(atom);
      }
    }
  }
}

// An op that needs its operand's rank is not to blame for lacking it.
Origin FirstUnranked(const Shapes& shapes, Origin origin) {
  while (origin.node != nullptr && origin.reason == Reason::kShapeFunction &&
         origin.node->op() != Op::kPlaceholderWithDefault) {
    const auto inputs = origin.node->input_edges();
    const auto unranked = std::ranges::find_if(inputs, [&](const Edge& edge) {
      const Shape shape = shapes[edge.source()];
      return !shape.has_rank() && shape != Shape();
    });
    if (unranked == inputs.end()) break;
    origin = internal::AsAtom(shapes[unranked->source()].list().dims[0])->origin;
  }
  return origin;
}

std::string WhyShapeFunctionLeftIt(const Shapes& shapes, const Node& node) {
  if (node.num_inputs() == 0 || node.op() == Op::kPlaceholderWithDefault) {
    return "its declared shape leaves that open";
  }
  const std::vector<ArgSignature>& arguments = node.signature().inputs;
  const bool is_visible = &node.graph() == &shapes.table()->graph();
  for (int i = 0; i < std::ssize(arguments); ++i) {
    const PortRange range = node.operation().InputRange(i);
    if (range.count == 0) continue;
    const Output input = node.input(range.first);
    if (input.is_ref() || input.dtype() == DataType::kResource ||
        input.dtype() == DataType::kVariant) {
      return Cat("it is not known what '", input, "' holds");
    }
    if (is_visible && arguments[i].must_be_constant && !shapes.constant(input)) {
      return Cat("its input '", arguments[i].name, "' ('", input, "') is not a constant");
    }
  }
  return "it depends on the values of its inputs";
}

std::string WhyNotAnalysed(const Shapes& shapes, const Node& node) {
  if (&node.graph() == &shapes.table()->graph()) {
    for (const FactTable::Callee& callee : shapes.table()->callees(node)) {
      if (!callee.failure.empty()) return callee.failure;
    }
  }
  return "it could not be worked out from what the node runs";
}

std::string InWords(const Shapes& shapes, Origin origin) {
  switch (origin.reason) {
    case Reason::kShapeFunction:
      return WhyShapeFunctionLeftIt(shapes, *origin.node);
    case Reason::kValue:
      return "it is an element of that node's result, which is not a constant";
    case Reason::kNoShapeFunction:
      return "its op has no shape function";
    case Reason::kArgument:
      return "the caller passes it in";
    case Reason::kBranchesDiffer:
      return "its branches do not agree";
    case Reason::kLoopChangesIt:
      return "it may change from one turn of the loop to the next";
    case Reason::kBodyNotAnalysed:
      return WhyNotAnalysed(shapes, *origin.node);
  }
  return {};
}

void AddCause(ShapeExplanation& explanation, const Shapes& shapes, int axis, Dim symbol,
              Origin origin) {
  const std::string text = axis < 0 ? "" : ToString(symbol);
  auto cause = std::ranges::find(explanation.causes, text, &ShapeExplanation::Cause::symbol);
  if (cause == explanation.causes.end() || !symbol.is_symbolic()) {
    cause = explanation.causes.insert(explanation.causes.end(),
                                      {{}, text, origin.node, InWords(shapes, origin)});
  }
  if (axis >= 0) cause->axes.push_back(axis);
}

}  // namespace

ShapeExplanation ExplainShape(const Shapes& shapes, Output output) {
  const Shape shape = shapes[output];
  ShapeExplanation explanation = {output, ToString(shape), {}};
  const internal::FactTable* table = shapes.table();
  if (table == nullptr || &table->graph() != &output.node->graph() ||
      !table->contains(*output.node)) {
    explanation.causes.push_back({{}, "", output.node, "it has not been analysed"});
    return explanation;
  }
  const Origin here = {output.node};
  if (!shape.has_rank()) {
    const Origin origin = shape == Shape() ? here : internal::AsAtom(shape.list().dims[0])->origin;
    AddCause(explanation, shapes, -1, Dim(), FirstUnranked(shapes, origin));
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis].is_blank()) AddCause(explanation, shapes, axis, Dim(), here);
    std::vector<const Atom*> symbols;
    CollectSymbols(shape[axis], symbols);
    for (const Atom* symbol : symbols) {
      AddCause(explanation, shapes, axis, symbol->dim(), FirstUnranked(shapes, symbol->origin));
    }
  }
  return explanation;
}

std::string ToString(const ShapeExplanation& explanation) {
  std::string text = Cat(explanation.output, " has shape ", explanation.shape,
                         explanation.causes.empty() ? ", which is static\n" : "\n");
  for (const ShapeExplanation::Cause& cause : explanation.causes) {
    if (cause.axes.empty()) {
      Append(text, "  the rank is unknown");
    } else {
      Append(text, "  ", cause.symbol, cause.axes.size() == 1 ? " (axis " : " (axes ",
             Join(cause.axes), ") is unknown");
    }
    if (cause.node != nullptr) Append(text, " from ", *cause.node);
    Append(text, ": ", cause.reason, '\n');
  }
  return text;
}

}  // namespace graft
