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

void NodeWriter::Begin(std::string_view name, const Operation& operation) {
  operation_ = &operation;
  node_.Clear();
  node_.AddBytes(tf::NodeDef::kNameFieldNumber, name);
  node_.AddBytes(tf::NodeDef::kOpFieldNumber, operation.name());
}

void NodeWriter::AddInput(std::string_view producer, std::string_view port) {
  node_.AddBytes(tf::NodeDef::kInputFieldNumber, producer, port);
}

void NodeWriter::Finish(const Node& node, const SavedNames& names, int number, FieldWriter& out) {
  for (const ControlEdge& edge : node.control_inputs()) AddInput("^", names[edge.producer()]);
  if (!node.device().empty()) node_.AddBytes(tf::NodeDef::kDeviceFieldNumber, node.device());
  node_.Append(EncodedAttrs(*operation_));
  if (!node.extra_fields().empty()) node_.Append(node.extra_fields());
  out.AddMessage(number, node_);
}

const FieldWriter& NodeWriter::EncodedAttrs(const Operation& operation) {
  const auto [entry, is_new] = attrs_.try_emplace(&operation);
  if (!is_new) return entry->second;
  if (operation.op() != Op::kUnknown && operation.op() != Op::kPlaceholder) {
    AddAttrs(tf::NodeDef::kAttrFieldNumber, operation.attrs(), entry->second);
    return entry->second;
  }
  AttrList attrs = operation.attrs();
  if (operation.op() == Op::kUnknown) {
    attrs.Erase(kOutputNamesAttr);
  } else if (producer_version_ <= kLastVersionWithoutScalarPlaceholders &&
             attrs.Get("shape") == AttrValue(ShapeSpec())) {
    attrs.Set("shape", ShapeSpec::Scalar());
  }
  AddAttrs(tf::NodeDef::kAttrFieldNumber, attrs, entry->second);
  return entry->second;
}

}  // namespace graft::io
