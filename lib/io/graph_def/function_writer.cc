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

void EncodeArgument(const ArgSignature& argument, const Node& node, tf::OpDef::ArgDef& out) {
  out.set_name(argument.name);
  out.set_type(static_cast<tf::DataType>(argument.type));
  const std::span<const DataType> types = node.attr(kHandleTypesAttr).types();
  const std::span<const ShapeSpec> shapes = node.attr(kHandleShapesAttr).shapes();
  for (size_t i = 0; i < std::min(types.size(), shapes.size()); ++i) {
    tf::DtypeAndShape* held = out.add_handle_data();
    held->set_dtype(static_cast<tf::DataType>(types[i]));
    EncodeShape(shapes[i], *held->mutable_shape());
  }
}

class FunctionWriter {
 public:
  FunctionWriter(const Function& function, const Graph& body, Boundary boundary, NodeWriter& nodes)
      : function_(function),
        signature_(function.signature()),
        body_(body),
        boundary_(std::move(boundary)),
        names_(body),
        nodes_(nodes) {}

  absl::StatusOr<FieldWriter> Write() && {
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
    return std::move(out_);
  }

 private:
  static bool IsListed(const Node& node) {
    return node.op() != Op::kArg && node.op() != Op::kRetval;
  }

  void AddSignature() {
    tf::OpDef op;
    op.set_name(signature_.name);
    for (size_t i = 0; i < signature_.inputs.size(); ++i) {
      EncodeArgument(signature_.inputs[i], *boundary_.arguments[i], *op.add_input_arg());
    }
    for (size_t i = 0; i < signature_.outputs.size(); ++i) {
      EncodeArgument(signature_.outputs[i], *boundary_.results[i], *op.add_output_arg());
    }
    op.set_is_stateful(signature_.is_stateful);
    for (const ControlResult& result : body_.control_results()) {
      if (IsListed(*result.node)) op.add_control_output(std::string(result.name));
    }
    out_.AddBytes(tf::FunctionDef::kSignatureFieldNumber, op.SerializeAsString());
  }

  absl::Status AddNode(const Node& node) {
    if (!IsListed(node)) {
      const bool is_argument = node.op() == Op::kArg;
      if (is_argument ? node.control_inputs().empty() : node.control_outputs().empty()) {
        return absl::OkStatus();
      }
      return InvalidArgument(node, " has a control edge that a FunctionDef cannot express");
    }
    nodes_.Begin(names_[node], node.operation());
    for (const Edge& edge : node.input_edges()) {
      GRAFT_RETURN_IF_ERROR(SpellPort(edge));
      nodes_.AddInput(names_[edge.producer()], port_);
    }
    nodes_.Finish(node, names_, tf::FunctionDef::kNodeDefFieldNumber, out_);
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
    FieldWriter identity;
    identity.AddBytes(tf::NodeDef::kNameFieldNumber, name);
    identity.AddBytes(tf::NodeDef::kOpFieldNumber, "Identity");
    identity.AddBytes(tf::NodeDef::kInputFieldNumber, value);
    for (const ControlEdge& edge : result.control_inputs()) {
      identity.AddBytes(tf::NodeDef::kInputFieldNumber, "^", names_[edge.producer()]);
    }
    AddAttrs(tf::NodeDef::kAttrFieldNumber, {{"T", result.attr("T")}}, identity);
    out_.AddMessage(tf::FunctionDef::kNodeDefFieldNumber, identity);
    return Cat(name, ":output:0");
  }

  void AddNameEntry(int number, std::string_view key, std::string_view value) {
    FieldWriter entry;
    entry.AddBytes(tf::FunctionDef::NameEntry::kKeyFieldNumber, key);
    entry.AddBytes(tf::FunctionDef::NameEntry::kValueFieldNumber, value);
    out_.AddMessage(number, entry);
  }

  void AddArgumentAttrs(size_t index) {
    AttrList attrs = boundary_.arguments[index]->attrs();
    if (const AttrValue* id = attrs.Find(kResourceIdAttr)) {
      FieldWriter entry;
      entry.AddVarint(tf::FunctionDef::IdEntry::kKeyFieldNumber, index);
      entry.AddVarint(tf::FunctionDef::IdEntry::kValueFieldNumber, id->integer());
      out_.AddMessage(tf::FunctionDef::kResourceArgUniqueIdFieldNumber, entry);
    }
    for (const std::string_view elsewhere :
         {std::string_view("T"), {"index"}, kHandleTypesAttr, kHandleShapesAttr, kResourceIdAttr}) {
      attrs.Erase(elsewhere);
    }
    if (attrs.empty()) return;
    FieldWriter value;
    AddAttrs(tf::FunctionDef::ArgAttrs::kAttrFieldNumber, attrs, value);
    FieldWriter entry;
    entry.AddVarint(tf::FunctionDef::ArgAttrsEntry::kKeyFieldNumber, index);
    entry.AddMessage(tf::FunctionDef::ArgAttrsEntry::kValueFieldNumber, value);
    out_.AddMessage(tf::FunctionDef::kArgAttrFieldNumber, entry);
  }

  const Function& function_;
  const OpSignature& signature_;
  const Graph& body_;
  Boundary boundary_;
  SavedNames names_;
  NodeWriter& nodes_;
  FieldWriter out_;
  std::string port_;
};

}  // namespace

absl::StatusOr<FieldWriter> EncodeFunction(const Function& function, NodeWriter& nodes) {
  GRAFT_ASSIGN_OR_RETURN(const Graph* body, function.Body());
  GRAFT_ASSIGN_OR_RETURN(Boundary boundary, FindBoundary(*body));
  if (boundary.arguments.size() != function.signature().inputs.size() ||
      boundary.results.size() != function.signature().outputs.size()) {
    return InvalidArgument("the body of '", function.name(), "' no longer fits its signature");
  }
  return FunctionWriter(function, *body, std::move(boundary), nodes).Write();
}

}  // namespace graft::io
