#include "io/graph_def/body_reader.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "graft/ir/limits.h"
#include "graft/support/status.h"
#include "io/graph_def/conventions.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/op_def.h"

namespace graft::io {
namespace {

// Most bodies are small, and reading those allocates no lists.
template <typename T>
using ShortList = absl::InlinedVector<T, 16>;

// "a:b:c" as {"a", "b:c"}.
std::pair<std::string_view, std::string_view> SplitAtColon(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {text, {}};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

// The member of `list` that `index` spells, or all of them if it is empty.
std::optional<PortRange> Select(PortRange list, std::string_view index) {
  if (index.empty()) return list;
  int member = 0;
  if (index != "0" && !absl::SimpleAtoi(ToAbsl(index), &member)) return std::nullopt;
  if (member < 0 || member >= list.count) return std::nullopt;
  return PortRange{list.first + member, 1};
}

class BodyReader {
 public:
  BodyReader(const AttrList& attrs, NodeReader& reader, Graph& body)
      : bindings_{&attrs}, reader_(reader), body_(body), unknown_outputs_(body, reader) {}

  absl::Status Read(std::string_view function) {
    GRAFT_RETURN_IF_ERROR(ReadSignature(function));
    GRAFT_RETURN_IF_ERROR(ReadFields(function));
    body_.Reserve(nodes_.size() + input_args_.size() + output_args_.size());
    GRAFT_RETURN_IF_ERROR(AddArguments());
    GRAFT_RETURN_IF_ERROR(AddNodes());
    GRAFT_RETURN_IF_ERROR(ConnectNodes());
    GRAFT_RETURN_IF_ERROR(AddResults());
    GRAFT_RETURN_IF_ERROR(AddControlResults());
    return RecordOutputNames();
  }

 private:
  struct BodyNode {
    std::string_view encoding;
    const Node* node = nullptr;
    size_t num_data_inputs = 0;  // These count references in `inputs_`.
    size_t num_control_inputs = 0;
  };
  struct Argument : ArgDefView {  // Or a result.
    std::string_view attr_fields;
    std::optional<uint32_t> resource_id;
  };

  // Loading has found it well formed.
  absl::Status ReadSignature(std::string_view function) {
    for (FieldReader fields(function); fields.Next();) {
      if (fields.tag() != BytesTag(tf::FunctionDef::kSignatureFieldNumber)) continue;
      for (FieldReader parts(fields.bytes()); parts.Next();) {
        if (parts.tag() == BytesTag(tf::OpDef::kInputArgFieldNumber)) {
          GRAFT_RETURN_IF_ERROR(input_args_.emplace_back().Read(parts.bytes()));
        } else if (parts.tag() == BytesTag(tf::OpDef::kOutputArgFieldNumber)) {
          GRAFT_RETURN_IF_ERROR(output_args_.emplace_back().Read(parts.bytes()));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadFields(std::string_view function) {
    results_.reserve(output_args_.size());
    FieldReader fields(function);
    while (fields.Next()) {
      if (fields.tag() == BytesTag(tf::FunctionDef::kNodeDefFieldNumber)) {
        nodes_.push_back({fields.bytes()});
      } else if (fields.tag() == BytesTag(tf::FunctionDef::kRetFieldNumber)) {
        MapEntry entry;
        if (!entry.Read(fields.bytes())) return CorruptData();
        results_[entry.key] = entry.value;
      } else if (fields.tag() == BytesTag(tf::FunctionDef::kControlRetFieldNumber)) {
        MapEntry entry;
        if (!entry.Read(fields.bytes())) return CorruptData();
        control_results_[entry.key] = entry.value;
      } else if (fields.tag() == BytesTag(tf::FunctionDef::kArgAttrFieldNumber)) {
        GRAFT_RETURN_IF_ERROR(ReadArgumentAttrs(fields.bytes()));
      } else if (fields.tag() == BytesTag(tf::FunctionDef::kResourceArgUniqueIdFieldNumber)) {
        tf::FunctionDef::IdEntry entry;
        GRAFT_RETURN_IF_ERROR(MergeBinary(fields.bytes(), entry));
        if (entry.key() < input_args_.size()) input_args_[entry.key()].resource_id = entry.value();
      }
    }
    if (std::ssize(nodes_) > kMaxNodes) return LimitExceeded("more than ", kMaxNodes, " nodes");
    return fields.status();
  }

  absl::Status ReadArgumentAttrs(std::string_view entry) {
    using Entry = tf::FunctionDef::ArgAttrsEntry;
    uint32_t index = 0;
    std::string_view attrs;
    FieldReader parts(entry);
    while (parts.Next()) {
      if (parts.tag() == VarintTag(Entry::kKeyFieldNumber)) index = parts.varint();
      if (parts.tag() == BytesTag(Entry::kValueFieldNumber)) attrs = parts.bytes();
    }
    if (index < input_args_.size()) input_args_[index].attr_fields = attrs;
    return parts.status();
  }

  // Sets `types_` to the types of the edges that an argument or a result stands for.
  absl::Status ExpandTypes(const Argument& argument, int num_before) {
    const AttrList& attrs = *bindings_.values;
    const AttrValue& list = attrs.Get(argument.type_list_attr);
    int64_t count = 1;
    if (!argument.number_attr.empty()) count = attrs.Get(argument.number_attr).integer();
    if (!argument.type_list_attr.empty()) count = std::ssize(list.types());
    if (count < 0 || count > kMaxOutputs - num_before) {
      return LimitExceeded("'", argument.name, "' stands for ", count,
                           " values, and a function takes or gives at most ", kMaxOutputs);
    }
    GRAFT_RETURN_IF_ERROR(reader_.Count(2 * count));  // Each is a node with one port.
    if (!argument.type_list_attr.empty()) {
      types_.assign(list.types().begin(), list.types().end());
    } else if (!argument.type_attr.empty()) {
      types_.assign(count, attrs.Get(argument.type_attr).type());
    } else {
      types_.assign(count, argument.type);
    }
    return absl::OkStatus();
  }

  // Adds the _Arg or _Retval for member `member` of `argument`, whose types are in `types_`.
  absl::StatusOr<const Node*> AddBoundary(Op op, const Argument& argument, int member, int index) {
    const BoundaryDef def{op,
                          WithoutRef(types_[member]),
                          index,
                          argument.resource_id,
                          argument.attr_fields,
                          argument.handle_fields};
    GRAFT_ASSIGN_OR_RETURN(
        const Operation* operation,
        WithContext(reader_.ReadBoundary(def, body_.module(), bindings_), "'", argument.name, "'"));
    if (op == Op::kArg && !argument.is_list()) return &body_.AddNode(argument.name, *operation);
    name_ = argument.name;
    if (argument.is_list()) Append(name_, "_", member);
    if (op == Op::kRetval) name_ += kResultSuffix;
    return &body_.AddNode(name_, *operation);
  }

  // They come first in the empty body, so an argument's index is its id.
  absl::Status AddArguments() {
    int index = 0;
    arguments_.reserve(input_args_.size());
    for (const Argument& argument : input_args_) {
      GRAFT_RETURN_IF_ERROR(ExpandTypes(argument, index));
      const int count = static_cast<int>(types_.size());
      if (!arguments_.try_emplace(argument.name, PortRange{index, count}).second) {
        return InvalidArgument("two arguments are named '", argument.name, "'");
      }
      for (int member = 0; member < count; ++member) {
        GRAFT_RETURN_IF_ERROR(AddBoundary(Op::kArg, argument, member, index++).status());
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddNodes() {
    NodeDefView def;
    for (BodyNode& added : nodes_) {
      GRAFT_RETURN_IF_ERROR(def.Read(added.encoding));
      GRAFT_ASSIGN_OR_RETURN(const Operation* operation,
                             reader_.ReadOperation(def, body_.module(), bindings_));
      added.node = &AddNode(def, *operation, {}, body_);
      if (added.node->op() == Op::kArg || added.node->op() == Op::kRetval) {
        return InvalidArgument("node '", def.name, "' is an ", def.op, ", which no body may list");
      }
      if (added.node->name().size() != def.name.size()) {
        const Node& holder = *body_.Find(def.name);
        if (holder.op() != Op::kArg) return InvalidArgument("two nodes are named '", def.name, "'");
        body_.Rename(holder, Cat(def.name, "_arg"));
        body_.Rename(*added.node, def.name);
      }
      added.num_data_inputs = def.data_inputs.size();
      added.num_control_inputs = def.control_inputs.size();
      for (const std::string_view input : def.data_inputs) inputs_.push_back(input);
      for (const std::string_view input : def.control_inputs) inputs_.push_back(input);
    }
    return absl::OkStatus();
  }

  absl::Status ConnectNodes() {
    const std::string_view* input = inputs_.data();
    for (const BodyNode& added : nodes_) {
      const Node& node = *added.node;
      resolved_.clear();
      for (size_t i = 0; i < added.num_data_inputs; ++i) {
        GRAFT_RETURN_IF_ERROR(WithContext(Resolve(*input++), "an input of '", node.name(), "'"));
      }
      if (std::ssize(resolved_) != node.num_inputs()) {
        GRAFT_ASSIGN_OR_RETURN(
            const Operation* operation,
            RefitInputs(node.operation(), resolved_.size(), node.name(), body_.module()));
        body_.SetOperation(node, *operation);
      }
      for (int i = 0; i < node.num_inputs(); ++i) body_.SetInput(node, i, resolved_[i]);
      for (size_t i = 0; i < added.num_control_inputs; ++i) {
        GRAFT_ASSIGN_OR_RETURN(
            const Node* producer,
            WithContext(body_.GetNode(*input++), "a control input of '", node.name(), "'"));
        body_.AddControlEdge(*producer, node);
      }
    }
    return absl::OkStatus();
  }

  // Appends to `resolved_` what "argument", "argument:i", "node:output" or "node:output:i" means.
  absl::Status Resolve(std::string_view reference) {
    const auto [name, rest] = SplitAtColon(reference);
    if (rest.empty() || absl::ascii_isdigit(rest[0])) return ResolveArgument(name, rest);

    GRAFT_ASSIGN_OR_RETURN(const Node* node, body_.GetNode(name));
    if (node->op() == Op::kUnknown) return ResolveUnknown(*node, rest);
    const auto [output, index] = SplitAtColon(rest);
    const std::optional<PortRange> all = FindOutput(node->operation(), output);
    const std::optional<PortRange> ports = all ? Select(*all, index) : std::nullopt;
    if (!ports) return InvalidArgument("'", name, "' (", node->op_name(), ") has no '", rest, "'");
    GRAFT_RETURN_IF_ERROR(reader_.Count(ports->count));
    for (int i = 0; i < ports->count; ++i) resolved_.push_back(node->output(ports->first + i));
    return absl::OkStatus();
  }

  // A function used as an op may have thousands of outputs, so theirs are indexed.
  std::optional<PortRange> FindOutput(const Operation& operation, std::string_view name) {
    const std::vector<ArgSignature>& outputs = operation.signature().outputs;
    if (!outputs.empty() && outputs[0].name == name) return operation.OutputRange(0);
    TextMap<PortRange>& ranges = output_ranges_[&operation];
    if (ranges.empty()) {
      int first = 0;
      for (const ArgSignature& output : outputs) {
        ranges.try_emplace(output.name, PortRange{first, operation.Length(output)});
        first += operation.Length(output);
      }
    }
    const auto found = ranges.find(name);
    return found != ranges.end() ? std::optional(found->second) : std::nullopt;
  }

  absl::Status ResolveArgument(std::string_view name, std::string_view index) {
    const auto found = arguments_.find(name);
    if (found == arguments_.end()) {
      return InvalidArgument("no argument is named '", name,
                             "'; a node's output is written node:output:0");
    }
    const std::optional<PortRange> ids = Select(found->second, index);
    if (!ids) return InvalidArgument("the argument '", name, "' has no member ", index);
    GRAFT_RETURN_IF_ERROR(reader_.Count(ids->count));
    for (int i = 0; i < ids->count; ++i) resolved_.push_back(body_.node(ids->first + i)->output());
    return absl::OkStatus();
  }

  absl::Status ResolveUnknown(const Node& node, std::string_view output) {
    TextMap<int>& ports = named_ports_[node.id()];
    const int port = ports.try_emplace(output, ports.size()).first->second;
    if (port >= kMaxOutputs) return LimitExceeded("'", node.name(), "' has too many outputs");
    GRAFT_RETURN_IF_ERROR(unknown_outputs_.Include(node, port));
    resolved_.push_back(node.output(port));
    return absl::OkStatus();
  }

  absl::Status AddResults() {
    int index = 0;
    for (const Argument& result : output_args_) {
      const auto found = results_.find(result.name);
      if (found == results_.end()) return InvalidArgument("no `ret` gives '", result.name, "'");
      resolved_.clear();
      GRAFT_RETURN_IF_ERROR(WithContext(Resolve(found->second), "result '", result.name, "'"));
      GRAFT_RETURN_IF_ERROR(ExpandTypes(result, index));
      if (resolved_.size() != types_.size()) {
        return InvalidArgument("result '", result.name, "' stands for ", types_.size(),
                               " values, but '", found->second, "' for ", resolved_.size());
      }
      for (int member = 0; member < std::ssize(types_); ++member) {
        GRAFT_ASSIGN_OR_RETURN(const Node* node, AddBoundary(Op::kRetval, result, member, index++));
        body_.SetInput(*node, 0, resolved_[member]);
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddControlResults() {
    for (const auto& [name, node_name] : control_results_) {
      GRAFT_ASSIGN_OR_RETURN(const Node* node,
                             WithContext(body_.GetNode(node_name), "control result '", name, "'"));
      body_.AddControlResult(*node, name);
    }
    return absl::OkStatus();
  }

  absl::Status RecordOutputNames() {
    unknown_outputs_.Finish();
    for (const auto& [id, ports] : named_ports_) {
      std::vector<std::string> names(ports.size());
      for (const auto& [name, port] : ports) names[port] = name;
      GRAFT_RETURN_IF_ERROR(body_.SetAttr(*body_.node(id), kOutputNamesAttr, std::move(names)));
    }
    return absl::OkStatus();
  }

  Bindings bindings_;
  NodeReader& reader_;
  Graph& body_;

  ShortList<Argument> input_args_;
  ShortList<Argument> output_args_;
  ShortList<BodyNode> nodes_;
  ShortList<std::string_view> inputs_;  // Of all nodes, in their order.
  TextMap<PortRange> arguments_;        // The ids of each one's _Arg nodes.
  TextMap<std::string_view> results_;
  std::map<std::string_view, std::string_view> control_results_;
  absl::flat_hash_map<const Operation*, TextMap<PortRange>> output_ranges_;
  UnknownOutputs unknown_outputs_;
  std::map<NodeId, TextMap<int>> named_ports_;  // Of unknown ops.

  // Room that each step reuses.
  ShortList<DataType> types_;
  ShortList<Output> resolved_;
  std::string name_;
};

}  // namespace

absl::Status ReadBody(std::string_view function, const AttrList& attrs, NodeReader& reader,
                      Graph& body) {
  return BodyReader(attrs, reader, body).Read(function);
}

}  // namespace graft::io
