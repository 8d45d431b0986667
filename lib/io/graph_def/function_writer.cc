#include "io/graph_def/function_writer.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "graft/support/status.h"
#include "io/graph_def/attr_writer.h"
#include "io/graph_def/conventions.h"
#include "io/graph_def/type_proto.h"

namespace graft::io {
namespace {

void AddArgDef(int number, const ArgSignature& argument, const Node& node, FieldWriter& out) {
  using ArgDef = tf::OpDef::ArgDef;
  const FieldWriter::Mark start = out.Open(number);
  out.AddBytes(ArgDef::kNameFieldNumber, argument.name);
  out.AddVarint(ArgDef::kTypeFieldNumber, static_cast<int>(argument.type));
  const std::span<const DataType> types = node.attr(kHandleTypesAttr).types();
  const std::span<const ShapeSpec> shapes = node.attr(kHandleShapesAttr).shapes();
  for (size_t i = 0; i < std::min(types.size(), shapes.size()); ++i) {
    const FieldWriter::Mark held = out.Open(ArgDef::kHandleDataFieldNumber);
    out.AddVarint(tf::DtypeAndShape::kDtypeFieldNumber, static_cast<int>(types[i]));
    AddShape(tf::DtypeAndShape::kShapeFieldNumber, shapes[i], out);
    out.Close(held);
  }
  out.Close(start);
}

class FunctionWriter {
 public:
  FunctionWriter(const Function& function, const Graph& body, Boundary boundary, NodeWriter& nodes)
      : function_(function),
        signature_(function.signature()),
        body_(body),
        boundary_(std::move(boundary)),
        names_(body),
        nodes_(nodes),
        out_(nodes.out()) {}

  absl::Status Write() && {
    // TensorFlow makes a node of each argument and result, so those names are not free.
    for (size_t i = 0; i < signature_.inputs.size(); ++i) {
      names_.Claim(signature_.inputs[i].name, *boundary_.arguments[i]);
    }
    for (size_t i = 0; i < signature_.outputs.size(); ++i) {
      names_.Claim(Cat(signature_.outputs[i].name, kResultSuffix), *boundary_.results[i]);
    }
    AddSignature();
    for (const Node& node : body_.nodes()) GRAFT_RETURN_IF_ERROR(AddNode(node));
    GRAFT_RETURN_IF_ERROR(AddResults());
    AddAttrs(tf::FunctionDef::kAttrFieldNumber, function_.attrs(), out_);
    for (const ControlResult& result : body_.control_results()) {
      if (IsListed(*result.node)) {
        AddNameEntry(tf::FunctionDef::kControlRetFieldNumber, result.name, names_[*result.node]);
      }
    }
    for (size_t i = 0; i < boundary_.arguments.size(); ++i) AddArgumentAttrs(i);
    return absl::OkStatus();
  }

 private:
  static bool IsListed(const Node& node) {
    return node.op() != Op::kArg && node.op() != Op::kRetval;
  }

  void AddSignature() {
    const FieldWriter::Mark start = out_.Open(tf::FunctionDef::kSignatureFieldNumber);
    out_.AddBytes(tf::OpDef::kNameFieldNumber, signature_.name);
    for (size_t i = 0; i < signature_.inputs.size(); ++i) {
      AddArgDef(tf::OpDef::kInputArgFieldNumber, signature_.inputs[i], *boundary_.arguments[i],
                out_);
    }
    for (size_t i = 0; i < signature_.outputs.size(); ++i) {
      AddArgDef(tf::OpDef::kOutputArgFieldNumber, signature_.outputs[i], *boundary_.results[i],
                out_);
    }
    if (signature_.is_stateful) out_.AddVarint(tf::OpDef::kIsStatefulFieldNumber, 1);
    for (const ControlResult& result : body_.control_results()) {
      if (IsListed(*result.node)) out_.AddBytes(tf::OpDef::kControlOutputFieldNumber, result.name);
    }
    out_.Close(start);
  }

  absl::Status AddNode(const Node& node) {
    if (!IsListed(node)) {
      const bool is_argument = node.op() == Op::kArg;
      if (is_argument ? node.control_inputs().empty() : node.control_outputs().empty()) {
        return absl::OkStatus();
      }
      return InvalidArgument(node, " has a control edge that a FunctionDef cannot express");
    }
    nodes_.Begin(tf::FunctionDef::kNodeDefFieldNumber, names_[node], node.operation());
    for (const Edge& edge : node.input_edges()) {
      GRAFT_RETURN_IF_ERROR(SpellPort(edge));
      nodes_.AddInput(names_[edge.producer()], port_);
    }
    nodes_.Finish(node, names_);
    return absl::OkStatus();
  }

  // Sets `port_` to what follows the producer's name, such as ":output:0".
  absl::Status SpellPort(const Edge& edge) {
    port_.clear();
    const auto [producer, port] = edge.source();
    if (producer == nullptr) return InvalidArgument(edge.consumer(), " has an unconnected input");
    if (producer->op() == Op::kArg) return absl::OkStatus();
    int member = port;
    for (const ArgSignature& output : producer->signature().outputs) {
      const int length = producer->operation().Length(output);
      if (member < length) {
        Append(port_, ':', output.name, ':', member);
        return absl::OkStatus();
      }
      member -= length;
    }
    const std::span<const std::string> names = producer->attr(kOutputNamesAttr).strings();
    if (port >= std::ssize(names)) {
      return FailedPrecondition(*producer, " cannot be saved inside a function, which refers to ",
                                "outputs by name: declare its op as a custom one");
    }
    Append(port_, ':', names[port]);
    return absl::OkStatus();
  }

  absl::Status AddResults() {
    for (size_t i = 0; i < boundary_.results.size(); ++i) {
      const Node& result = *boundary_.results[i];
      GRAFT_RETURN_IF_ERROR(SpellPort(result.input_edges()[0]));
      std::string value = Cat(names_[*result.input(0).node], port_);
      if (!result.control_inputs().empty()) value = AddWaitingIdentity(result, value);
      AddNameEntry(tf::FunctionDef::kRetFieldNumber, signature_.outputs[i].name, value);
    }
    return absl::OkStatus();
  }

  // A `ret` entry has no control inputs, so an Identity waits in its place. Returns its output.
  std::string AddWaitingIdentity(const Node& result, std::string_view value) {
    const std::string_view name = names_.Invent(Cat(names_[result], "/ready"));
    const FieldWriter::Mark start = out_.Open(tf::FunctionDef::kNodeDefFieldNumber);
    out_.AddBytes(tf::NodeDef::kNameFieldNumber, name);
    out_.AddBytes(tf::NodeDef::kOpFieldNumber, "Identity");
    out_.AddBytes(tf::NodeDef::kInputFieldNumber, value);
    for (const ControlEdge& edge : result.control_inputs()) {
      out_.AddBytes(tf::NodeDef::kInputFieldNumber, "^", names_[edge.producer()]);
    }
    AddAttrs(tf::NodeDef::kAttrFieldNumber, {{"T", result.attr("T")}}, out_);
    out_.Close(start);
    return Cat(name, ":output:0");
  }

  void AddNameEntry(int number, std::string_view key, std::string_view value) {
    const FieldWriter::Mark entry = out_.Open(number);
    out_.AddBytes(tf::FunctionDef::NameEntry::kKeyFieldNumber, key);
    out_.AddBytes(tf::FunctionDef::NameEntry::kValueFieldNumber, value);
    out_.Close(entry);
  }

  void AddArgumentAttrs(size_t index) {
    AttrList attrs = boundary_.arguments[index]->attrs();
    if (const AttrValue* id = attrs.Find(kResourceIdAttr)) {
      const FieldWriter::Mark entry = out_.Open(tf::FunctionDef::kResourceArgUniqueIdFieldNumber);
      out_.AddVarint(tf::FunctionDef::IdEntry::kKeyFieldNumber, index);
      out_.AddVarint(tf::FunctionDef::IdEntry::kValueFieldNumber, id->integer());
      out_.Close(entry);
    }
    for (const std::string_view elsewhere :
         {std::string_view("T"), {"index"}, kHandleTypesAttr, kHandleShapesAttr, kResourceIdAttr}) {
      attrs.Erase(elsewhere);
    }
    if (attrs.empty()) return;
    const FieldWriter::Mark entry = out_.Open(tf::FunctionDef::kArgAttrFieldNumber);
    out_.AddVarint(tf::FunctionDef::ArgAttrsEntry::kKeyFieldNumber, index);
    const FieldWriter::Mark value = out_.Open(tf::FunctionDef::ArgAttrsEntry::kValueFieldNumber);
    AddAttrs(tf::FunctionDef::ArgAttrs::kAttrFieldNumber, attrs, out_);
    out_.Close(value);
    out_.Close(entry);
  }

  const Function& function_;
  const OpSignature& signature_;
  const Graph& body_;
  Boundary boundary_;
  SavedNames names_;
  NodeWriter& nodes_;
  FieldWriter& out_;
  std::string port_;
};

}  // namespace

absl::Status AddFunctionDef(int number, const Function& function, NodeWriter& nodes) {
  GRAFT_ASSIGN_OR_RETURN(const Graph* body, function.Body());
  GRAFT_ASSIGN_OR_RETURN(Boundary boundary, FindBoundary(*body));
  if (boundary.arguments.size() != function.signature().inputs.size() ||
      boundary.results.size() != function.signature().outputs.size()) {
    return InvalidArgument("the body of '", function.name(), "' no longer fits its signature");
  }
  const FieldWriter::Mark start = nodes.out().Open(number);
  GRAFT_RETURN_IF_ERROR(FunctionWriter(function, *body, std::move(boundary), nodes).Write());
  nodes.out().Close(start);
  return absl::OkStatus();
}

}  // namespace graft::io
