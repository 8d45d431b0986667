// The writing half of text_form.h.
#include <algorithm>
#include <vector>

#include "graft/ir/builder.h"
#include "graft/ir/text_form.h"
#include "graft/ir/traversal.h"
#include "graft/support/text.h"
#include "ir/literals.h"

namespace graft {
namespace {

// The attributes that a reader could not work out.
AttrList TellingAttrs(const Node& node) {
  std::vector<DataType> input_types;
  for (const Edge& edge : node.input_edges()) {
    input_types.push_back(edge.source() ? edge.source().dtype() : DataType::kUnknown);
  }
  AttrList implied;
  if (!InferAttrs(node.signature(), input_types, implied).ok()) return node.attrs();
  for (const AttrSignature& declared : node.signature().attrs) {
    if (implied.Find(declared.name) == nullptr) implied.Set(declared.name, declared.default_value);
  }
  if (node.op() == Op::kConst) implied.Set("dtype", node.attr("dtype"));
  AttrList telling;
  for (const Attr& attr : node.attrs()) {
    if (implied.Get(attr.name) != attr.value) telling.Set(attr.name, attr.value);
  }
  return telling;
}

std::string Reference(Output source) {
  if (!source) return "?";
  return Cat(NameLiteral(source.node->name()), source.port == 0 ? "" : Cat(':', source.port));
}

std::string Trailing(const AttrList& attrs) { return attrs.empty() ? "" : Cat(' ', attrs); }

// With `skip_boundary`, the caller shows _Arg and _Retval nodes in its own way.
std::string PrintNodes(const Graph& graph, std::string_view indent, bool skip_boundary) {
  absl::StatusOr<std::vector<const Node*>> order = TopologicalOrder(graph);
  if (!order.ok()) {  // A broken graph is the one most worth seeing.
    order.emplace();
    for (const Node& node : graph.nodes()) order->push_back(&node);
  }
  std::string text;
  for (const Node* node : *order) {
    if (skip_boundary && (node->op() == Op::kArg || node->op() == Op::kRetval)) continue;
    Append(text, indent, Print(*node), '\n');
  }
  return text;
}

// The boundary, if a function's head and its `return` line can say all about it.
Boundary PlainBoundary(const Graph& body) {
  const bool is_plain = std::ranges::all_of(body.BoundaryNodes(), [](const Node* node) {
    return node->control_inputs().empty() && node->device().empty();
  });
  return is_plain ? FindBoundary(body).value_or(Boundary()) : Boundary();
}

std::string ReturnLine(const Graph& graph, const Boundary& boundary, std::string_view indent) {
  std::vector<std::string> results;
  results.reserve(boundary.results.size());
  for (const Node* result : boundary.results) results.push_back(Reference(result->input(0)));
  for (const ControlResult& result : graph.control_results()) {
    results.push_back(Cat('^', NameLiteral(result.node->name())));
  }
  return results.empty() ? "" : Cat(indent, "return ", Join(results), '\n');
}

std::string PrintFunction(const Function& function) {
  const std::string name = NameLiteral(function.name());
  if (function.is_polymorphic()) return Cat("# func ", name, " is polymorphic\n");
  const absl::StatusOr<const Graph*> body = function.Body();
  if (!body.ok()) return Cat("# func ", name, " is malformed\n");

  const Boundary boundary = PlainBoundary(**body);
  std::vector<std::string> arguments;
  for (const Node* argument : boundary.arguments) {
    AttrList attrs = argument->attrs();
    attrs.Erase("T");
    attrs.Erase("index");
    arguments.push_back(
        Cat(NameLiteral(argument->name()), ": ", argument->attr("T"), Trailing(attrs)));
  }
  const bool has_boundary = !boundary.arguments.empty() || !boundary.results.empty();
  return Cat("func ", name, '(', Join(arguments), ')', function.attrs().empty() ? "" : " with",
             Trailing(function.attrs()), " {\n", PrintNodes(**body, "  ", has_boundary),
             ReturnLine(**body, boundary, "  "), "}\n");
}

}  // namespace

std::string Print(const Node& node) {
  std::vector<std::string> inputs;
  for (const Edge& edge : node.input_edges()) inputs.push_back(Reference(edge.source()));
  for (const ControlEdge& edge : node.control_inputs()) {
    inputs.push_back(Cat('^', NameLiteral(edge.producer().name())));
  }
  std::sort(inputs.begin() + node.num_inputs(), inputs.end());
  return Cat(NameLiteral(node.name()), " = ", NameLiteral(node.op_name()), '(', Join(inputs), ')',
             Trailing(TellingAttrs(node)),
             node.device().empty() ? "" : Cat(" on ", Quoted(node.device())),
             node.is_pinned() ? " pinned" : "");
}

std::string Print(const Graph& graph) {
  return PrintNodes(graph, "", /*skip_boundary=*/false) + ReturnLine(graph, {}, "");
}

std::string Print(const Module& module) {
  std::string text;
  for (const Function* function : module.functions()) text += PrintFunction(*function);
  return text + Print(module.main());
}

}  // namespace graft
