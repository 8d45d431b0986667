// The reading half of text_form.h.
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "graft/ir/builder.h"
#include "graft/ir/limits.h"
#include "graft/ir/text_form.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"
#include "ir/text_reader.h"
#include "support/strings.h"

namespace graft {
namespace {

// name, name:port or ^name.
struct Reference {
  std::string node;
  int64_t port = 0;
  bool is_control = false;
};

Reference ReadReference(TextReader& reader) {
  Reference reference;
  reference.is_control = reader.Take("^");
  reference.node = reader.Name();
  if (reader.Take(":")) reference.port = reader.Integer();
  if (reference.port < 0 || reference.port >= kMaxOutputs) reader.Fail("a valid port");
  return reference;
}

// Fills one graph. Edges are connected last, so that a line may refer to a later one.
class GraphParser {
 public:
  explicit GraphParser(Graph& graph) : graph_(graph) {}

  // name: type [{attrs}]
  absl::Status ReadArgument(TextReader& reader, int line) {
    const std::string name = reader.Name();
    reader.Expect(":");
    const DataType type = reader.Type();
    AttrList attrs = reader.Peek("{") ? reader.Attrs() : AttrList();
    GRAFT_RETURN_IF_ERROR(reader.status());
    attrs.Set("T", type);
    attrs.Set("index", num_arguments_++);
    return Add(name, "_Arg", {}, std::move(attrs), line).status();
  }

  // name = Op(references) [{attrs}] [on 'device'] [pinned]
  absl::Status ReadNode(TextReader& reader, int line) {
    const std::string name = reader.Name();
    reader.Expect("=");
    const std::string op_name = reader.Name();
    std::vector<Reference> inputs;
    reader.List("(", ")", [&] { inputs.push_back(ReadReference(reader)); });
    AttrList attrs = reader.Peek("{") ? reader.Attrs() : AttrList();
    const std::string device = reader.TakeWord("on") ? reader.String() : "";
    const bool is_pinned = reader.TakeWord("pinned");
    GRAFT_RETURN_IF_ERROR(reader.status());
    if (graph_.Find(name) != nullptr) return InvalidArgument("two nodes are named '", name, "'");
    GRAFT_ASSIGN_OR_RETURN(
        const Node* node, WithContext(Add(name, op_name, std::move(inputs), std::move(attrs), line),
                                      "node '", name, "' (", op_name, ")"));
    graph_.SetDevice(*node, device);
    graph_.SetPinned(*node, is_pinned);
    return absl::OkStatus();
  }

  // What follows `return`: references to results and to control results.
  absl::Status ReadResults(TextReader& reader, int line) {
    if (reader.AtEnd()) return absl::OkStatus();
    do {
      const Reference result = ReadReference(reader);
      GRAFT_RETURN_IF_ERROR(reader.status());
      GRAFT_ASSIGN_OR_RETURN(const Node* node, graph_.GetNode(result.node));
      if (result.is_control) {
        graph_.AddControlResult(*node);
        continue;
      }
      const int index = num_results_++;
      GRAFT_RETURN_IF_ERROR(
          Add(Cat("result_", index), "_Retval", {result}, {{"index", index}}, line).status());
    } while (reader.Take(","));
    return absl::OkStatus();
  }

  absl::Status Finish() {
    for (const Unconnected& entry : unconnected_) {
      GRAFT_RETURN_IF_ERROR(WithContext(Connect(entry), "line ", entry.line));
    }
    return Verify(graph_);
  }

 private:
  struct Unconnected {
    const Node* node;
    std::vector<Reference> inputs;
    int line;
  };

  // A reference to a later line has no type yet.
  absl::StatusOr<DataType> TypeOf(const Reference& input) {
    if (graph_.Find(input.node) == nullptr) return DataType::kUnknown;
    GRAFT_ASSIGN_OR_RETURN(const Output source, Resolve(input));
    return source.dtype();
  }

  absl::StatusOr<Output> Resolve(const Reference& input) {
    GRAFT_ASSIGN_OR_RETURN(const Node* producer, graph_.GetNode(input.node));
    if (producer->op() == Op::kUnknown) graph_.WidenUnknownOp(*producer, input.port + 1);
    return graph_.GetOutput(Cat(input.node, ':', input.port));
  }

  absl::StatusOr<const Node*> Add(std::string_view name, std::string_view op_name,
                                  std::vector<Reference> inputs, AttrList attrs, int line) {
    std::vector<DataType> types;
    for (const Reference& input : inputs) {
      if (input.is_control) continue;
      GRAFT_ASSIGN_OR_RETURN(types.emplace_back(), TypeOf(input));
    }
    Module& module = graph_.module();
    const Operation* operation = nullptr;
    if (const OpSignature* signature = module.FindSignature(op_name)) {
      GRAFT_RETURN_IF_ERROR(InferAttrs(*signature, types, attrs));
      GRAFT_ASSIGN_OR_RETURN(operation, module.MakeOperation(op_name, std::move(attrs)));
    } else {
      operation = &module.MakeUnknownOperation(op_name, std::move(attrs), std::ssize(types), 1);
    }
    const Node& node = graph_.AddNode(name, *operation);
    unconnected_.push_back({&node, std::move(inputs), line});
    return &node;
  }

  absl::Status Connect(const Unconnected& entry) {
    int index = 0;
    for (const Reference& input : entry.inputs) {
      if (input.is_control) {
        GRAFT_ASSIGN_OR_RETURN(const Node* producer, graph_.GetNode(input.node));
        graph_.AddControlEdge(*producer, *entry.node);
      } else {
        GRAFT_ASSIGN_OR_RETURN(const Output source, Resolve(input));
        graph_.SetInput(*entry.node, index++, source);
      }
    }
    return absl::OkStatus();
  }

  Graph& graph_;
  std::vector<Unconnected> unconnected_;
  int num_arguments_ = 0;
  int num_results_ = 0;
};

class ModuleParser {
 public:
  explicit ModuleParser(Module& module) : module_(module), main_(module.main()) {}

  absl::Status ReadLine(TextReader& reader, int line) {
    if (reader.AtEnd()) return absl::OkStatus();
    GraphParser& graph = function_ ? function_->parser : main_;
    if (!function_ && reader.TakeWord("func")) {
      GRAFT_RETURN_IF_ERROR(BeginFunction(reader, line));
    } else if (function_ && reader.Take("}")) {
      GRAFT_RETURN_IF_ERROR(EndFunction());
    } else if (reader.TakeWord("return")) {
      GRAFT_RETURN_IF_ERROR(graph.ReadResults(reader, line));
    } else {
      GRAFT_RETURN_IF_ERROR(graph.ReadNode(reader, line));
    }
    if (!reader.AtEnd()) reader.Fail("the end of the line");
    return reader.status();
  }

  absl::Status Finish() {
    if (function_) return InvalidArgument("the function '", function_->name, "' lacks its '}'");
    return main_.Finish();
  }

 private:
  struct OpenFunction {
    std::string name;
    std::unique_ptr<Graph> body;
    GraphParser parser;
    AttrList attrs;
  };

  // func name(arguments) [with {attrs}] {
  absl::Status BeginFunction(TextReader& reader, int line) {
    std::unique_ptr<Graph> body = module_.NewGraph();
    GraphParser parser(*body);
    function_.emplace(OpenFunction{reader.Name(), std::move(body), std::move(parser), {}});
    if (module_.FindSignature(function_->name) != nullptr) {
      return InvalidArgument("the name '", function_->name, "' is taken");
    }
    absl::Status status;
    reader.List("(", ")", [&] { status.Update(function_->parser.ReadArgument(reader, line)); });
    if (reader.TakeWord("with")) function_->attrs = reader.Attrs();
    reader.Expect("{");
    return status;
  }

  absl::Status EndFunction() {
    OpenFunction function = *std::move(function_);
    function_.reset();
    GRAFT_RETURN_IF_ERROR(WithContext(function.parser.Finish(), "function '", function.name, "'"));
    return module_.AddFunction(function.name, std::move(function.body), function.attrs).status();
  }

  Module& module_;
  GraphParser main_;
  std::optional<OpenFunction> function_;
};

}  // namespace

absl::StatusOr<Module> ParseModule(std::string_view text, OpRegistry custom_ops) {
  Module module(std::move(custom_ops));
  ModuleParser parser(module);
  int line = 0;
  for (const absl::string_view content : absl::StrSplit(ToAbsl(text), '\n')) {
    TextReader reader(ToStd(content));
    ++line;
    GRAFT_RETURN_IF_ERROR(WithContext(parser.ReadLine(reader, line), "line ", line));
  }
  GRAFT_RETURN_IF_ERROR(parser.Finish());
  return module;
}

}  // namespace graft
