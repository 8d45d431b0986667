#include "ops/shape_functions/cases.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "graft/analysis/shape_refiner.h"
#include "helpers/expect.h"

namespace graft::test {
namespace {

constexpr std::string_view kError = "error: ";

// Turns a call into a graph with one node a line. The outermost call is the last.
class GraphText {
 public:
  explicit GraphText(std::string_view call) { AddOperand(call); }

  const std::string& text() const { return text_; }
  std::string last_name() const { return Cat("node", count_); }

 private:
  std::string AddNode(std::string_view definition) {
    ++count_;
    Append(text_, last_name(), " = ", definition, "\n");
    return last_name();
  }

  std::string AddOperand(std::string_view operand) {
    if (absl::ascii_isupper(operand[0]) || operand[0] == '_') return AddCall(operand);
    if (operand.ends_with(']')) return AddNode(Cat("Const() {value=", operand, "}"));
    const std::string_view type = operand.substr(0, operand.find('<'));
    const std::string_view shape = operand.substr(type.size());
    if (type == "shape") return AddCall(Cat("Shape(", shape, ")"));
    if (type == "size") return AddCall(Cat("Size(", shape, ")"));
    return AddNode(
        Cat("Placeholder() {dtype=", type.empty() ? "float" : type, ", shape=", shape, "}"));
  }

  std::string AddCall(std::string_view call) {
    const size_t open = call.find('(');
    std::vector<std::string> inputs;
    size_t start = open + 1, at = start;
    for (int depth = 1; depth > 0; ++at) {
      if (std::string_view("(<[{").find(call[at]) != std::string_view::npos) ++depth;
      if (std::string_view(")>]}").find(call[at]) != std::string_view::npos) --depth;
      if (at > start && (depth == 0 || (depth == 1 && call[at] == ','))) {
        inputs.push_back(AddOperand(call.substr(start, at - start)));
        start = at + 2;
      }
    }
    return AddNode(Cat(call.substr(0, open), "(", Join(inputs), ")", call.substr(at)));
  }

  std::string text_;
  int count_ = 0;
};

// "[?7, 3]" becomes "[?, 3]".
std::string WithoutSerials(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (!result.ends_with('?') || !absl::ascii_isdigit(letter)) result += letter;
  }
  return result;
}

std::string Infer(std::string_view call) {
  const GraphText graph(call);
  const absl::StatusOr<Module> module = ParseModule(graph.text());
  if (!module.ok()) return Cat("malformed: ", module.status().ToString());
  const absl::StatusOr<Shapes> shapes = RefineShapes(module->main());
  if (!shapes.ok()) return Cat(kError, shapes.status().ToString());

  const Node& node = *module->main().Find(graph.last_name());
  std::vector<Shape> outputs;
  outputs.reserve(node.num_outputs());
  for (int port = 0; port < node.num_outputs(); ++port) {
    outputs.push_back(shapes->shape(node.output(port)));
  }
  return WithoutSerials(Join(outputs));
}

}  // namespace

void ExpectShapes(std::initializer_list<ShapeCase> cases) {
  for (const auto& [call, expected] : cases) {
    const std::string actual = Infer(call);
    const bool holds = expected.starts_with(kError)
                           ? actual.starts_with(kError) &&
                                 actual.find(expected.substr(kError.size())) != std::string::npos
                           : actual == expected;
    EXPECT_TRUE(holds) << call << "\n  gives " << actual << "\n  not   " << expected;
  }
}

}  // namespace graft::test
