#include "io/graph_def/node_writer.h"

#include <algorithm>

#include "graft/support/text.h"
#include "io/graph_def/attr_writer.h"
#include "io/graph_def/conventions.h"

namespace graft::io {

SavedNames::SavedNames(const Graph& graph) : graph_(graph) {
  for (const Node& node : graph.nodes()) {
    if (!IsValidNodeName(node.name())) changed_[&node] = Invent(node.name());
  }
}

void SavedNames::Claim(std::string_view name, const Node& owner) {
  const std::string_view claimed = *taken_.emplace(name).first;
  const Node* holder = graph_.Find(name);
  if (holder != nullptr && holder != &owner && !changed_.contains(holder)) {
    changed_[holder] = Invent(name);
  }
  changed_[&owner] = claimed;
}

std::string_view SavedNames::Invent(std::string_view wanted) {
  std::string stem(wanted);
  std::ranges::replace_if(stem, [](char c) { return !IsNodeNameCharacter(c); }, '_');
  if (!IsValidNodeName(stem)) stem.insert(0, "node");
  std::string name = stem;
  while (graph_.Find(name) != nullptr || taken_.contains(name)) {
    name = Cat(stem, "_", next_suffix_++);
  }
  return *taken_.insert(std::move(name)).first;
}

void NodeWriter::Begin(int number, std::string_view name, const Operation& operation) {
  start_ = out_.Open(number);
  out_.AddBytes(tf::NodeDef::kNameFieldNumber, name);
  out_.AddBytes(tf::NodeDef::kOpFieldNumber, operation.name());
}

void NodeWriter::Finish(const Node& node, const SavedNames& names) {
  for (const ControlEdge& edge : node.control_inputs()) AddInput("^", names[edge.producer()]);
  if (!node.device().empty()) out_.AddBytes(tf::NodeDef::kDeviceFieldNumber, node.device());
  AddAttrsOf(node.operation());
  out_.Append(node.extra_fields());
  out_.Close(start_);
}

void NodeWriter::AddAttrsOf(const Operation& operation) {
  if (const auto known = encoded_attrs_.find(&operation); known != encoded_attrs_.end()) {
    return out_.Append(known->second);
  }
  const FieldWriter::Mark start = out_.Here();
  if (operation.op() == Op::kUnknown || operation.op() == Op::kPlaceholder) {
    AddAttrs(tf::NodeDef::kAttrFieldNumber, AttrsAsLoaded(operation), out_);
  } else {
    AddAttrs(tf::NodeDef::kAttrFieldNumber, operation.attrs(), out_);
  }
  // Constants that repeat show early. The others would only push the table out of the cache.
  constexpr size_t kRoomForConstants = 2048;
  if (operation.op() == Op::kConst && encoded_attrs_.size() >= kRoomForConstants) return;
  if (const auto encoding = out_.Since(start)) encoded_attrs_[&operation] = arena_.Copy(*encoding);
}

// Undoes what loading did to the attributes of an unknown op or of a Placeholder.
AttrList NodeWriter::AttrsAsLoaded(const Operation& operation) const {
  AttrList attrs = operation.attrs();
  if (operation.op() == Op::kUnknown) {
    attrs.Erase(kOutputNamesAttr);
  } else if (producer_version_ <= kLastVersionWithoutScalarPlaceholders &&
             attrs.Get("shape") == AttrValue(ShapeSpec())) {
    attrs.Set("shape", ShapeSpec::Scalar());
  }
  return attrs;
}

}  // namespace graft::io
