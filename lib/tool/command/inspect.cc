#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "graft/analysis/overview.h"
#include "graft/analysis/shape_refiner.h"
#include "tool/command/commands.h"
#include "tool/command/json.h"
#include "tool/command/wording.h"
#include "tool/model_input/exit_status.h"

namespace graft::tool {
namespace {

constexpr size_t kMostTensorsShown = 20;

struct Inspection {
  const Model& model;
  Overview overview;
  Shapes shapes;
};

std::string ByteCount(int64_t bytes) {
  if (bytes < 10'000) return Count(bytes, "byte");
  if (bytes < 1'000'000) return absl::StrFormat("%.1f kB", bytes / 1e3);
  return bytes < 1'000'000'000 ? absl::StrFormat("%.1f MB", bytes / 1e6)
                               : absl::StrFormat("%.2f GB", bytes / 1e9);
}

void DescribeTensors(std::string& text, std::string_view title, std::span<const Output> tensors,
                     const Shapes& shapes) {
  Append(text, title, tensors.empty() ? ": none\n" : ":\n");
  for (const Output tensor : tensors.first(std::min(tensors.size(), kMostTensorsShown))) {
    Append(text, "  ", tensor, "  ", tensor.dtype(), shapes[tensor], '\n');
  }
  if (tensors.size() > kMostTensorsShown)
    Append(text, "  and ", tensors.size() - kMostTensorsShown, " more\n");
}

void DescribeSignature(std::string& text, const Signature& signature) {
  Append(text, "signature ", signature.name, ":\n");
  for (const auto& [role, entries] :
       {std::pair("input ", &signature.inputs), std::pair("output", &signature.outputs)}) {
    for (const Signature::Entry& entry : *entries) {
      Append(text, "  ", role, ' ', entry.key, " = ", entry.tensor, "  ", entry.type, entry.shape,
             '\n');
    }
  }
}

std::string AsText(const Inspection& inspection) {
  const auto& [model, overview, shapes] = inspection;
  std::string text =
      Cat(Count(overview.num_nodes, "node"), ", ",
          Count(model.module.functions().size(), "function"), ", graph version ",
          model.module.info().producer_version, '\n', ByteCount(overview.constant_bytes),
          " in constants, ", ByteCount(overview.variable_bytes), " in variables\n");
  if (!model.tags.empty()) Append(text, "tags: ", Join(model.tags), '\n');
  if (!model.init_op.empty()) Append(text, "init op: ", model.init_op, '\n');
  for (const Signature& signature : model.signatures) DescribeSignature(text, signature);
  if (model.signatures.empty()) {
    DescribeTensors(text, "inputs", overview.inputs, shapes);
    DescribeTensors(text, "likely outputs", overview.likely_outputs, shapes);
  }
  if (!overview.unknown_ops.empty())
    Append(text, "unknown ops (see --op-defs): ", Join(overview.unknown_ops), '\n');

  std::vector<std::pair<int64_t, std::string_view>> ops;
  ops.reserve(overview.op_counts.size());
  for (const auto& [op, count] : overview.op_counts) ops.emplace_back(-count, op);
  std::ranges::sort(ops);
  text += "ops:\n";
  for (const auto& [negated_count, op] : ops)
    Append(text, absl::StrFormat("%8d ", -negated_count), op, '\n');
  return text;
}

void WriteTensors(JsonWriter& json, std::string_view key, std::span<const Output> tensors,
                  const Shapes& shapes) {
  json.Text(key);
  json.StartArray();
  for (const Output tensor : tensors) {
    json.StartObject();
    json.Member("tensor", ToString(tensor));
    json.Member("dtype", ToString(tensor.dtype()));
    json.Text("shape");
    json.Dims(ToSpec(shapes[tensor]));
    json.EndObject();
  }
  json.EndArray();
}

void WriteEntries(JsonWriter& json, std::string_view key,
                  std::span<const Signature::Entry> entries) {
  json.Text(key);
  json.StartObject();
  for (const Signature::Entry& entry : entries) {
    json.Text(entry.key);
    json.StartObject();
    json.Member("tensor", entry.tensor);
    json.Member("dtype", ToString(entry.type));
    json.Text("shape");
    json.Dims(entry.shape);
    json.EndObject();
  }
  json.EndObject();
}

std::string AsJson(const Inspection& inspection) {
  const auto& [model, overview, shapes] = inspection;
  rapidjson::StringBuffer buffer;
  JsonWriter json(buffer);
  json.StartObject();
  json.Member("nodes", overview.num_nodes);
  json.Member("functions", std::ssize(model.module.functions()));
  json.Member("graph_version", model.module.info().producer_version);
  json.Member("constant_bytes", overview.constant_bytes);
  json.Member("variable_bytes", overview.variable_bytes);
  json.Member("init_op", model.init_op);
  json.TextList("tags", model.tags);
  json.Text("signatures");
  json.StartObject();
  for (const Signature& signature : model.signatures) {
    json.Text(signature.name);
    json.StartObject();
    WriteEntries(json, "inputs", signature.inputs);
    WriteEntries(json, "outputs", signature.outputs);
    json.EndObject();
  }
  json.EndObject();
  WriteTensors(json, "inputs", overview.inputs, shapes);
  WriteTensors(json, "likely_outputs", overview.likely_outputs, shapes);
  json.TextList("unknown_ops", overview.unknown_ops);
  json.Text("ops");
  json.StartObject();
  for (const auto& [op, count] : overview.op_counts) json.Member(op, count);
  json.EndObject();
  json.EndObject();
  return Cat(std::string_view(buffer.GetString(), buffer.GetSize()), '\n');
}

}  // namespace

absl::Status Inspect(const InspectFlags& flags, const ToolExtensions& extensions) {
  GRAFT_ASSIGN_OR_RETURN(const Model model, LoadModelInput(flags.input, extensions.custom_ops));
  GRAFT_ASSIGN_OR_RETURN(Overview overview,
                         WithContext(Summarize(model.module), flags.input.model));
  // Any part may be fetched alone, and the rest is worth showing even if shapes conflict.
  const absl::StatusOr<Shapes> shapes = RefineShapes(
      model.module.main(),
      {.shape_functions = extensions.shape_functions, .assume_whole_graph_runs = false});
  if (!shapes.ok()) PrintNote(Cat("shapes are left out: ", std::string(shapes.status().message())));
  const Inspection inspection = {model, std::move(overview), shapes.value_or(Shapes())};
  std::cout << (flags.json ? AsJson(inspection) : AsText(inspection));
  return absl::OkStatus();
}

}  // namespace graft::tool
