// The JSON half of findings.h.
#include <algorithm>

#include "tool/command/findings.h"
#include "tool/command/json.h"

namespace graft::tool {
namespace {

void WriteNames(JsonWriter& json, std::span<const Node* const> nodes) {
  json.StartArray();
  for (const Node* node : nodes) json.Text(node->name());
  json.EndArray();
}

void WriteNodes(JsonWriter& json, const Graph& graph) {
  json.Text("nodes");
  json.StartObject();
  for (const Node& node : graph.nodes()) json.Member(node.name(), node.op_name());
  json.EndObject();
}

void WriteShapes(JsonWriter& json, const Graph& graph, const Shapes& shapes) {
  json.Text("shapes");
  json.StartObject();
  for (const Node& node : graph.nodes()) {
    for (int port = 0; port < node.num_outputs(); ++port) {
      json.Text(ToString(node.output(port)));
      json.Dims(ToSpec(shapes[node.output(port)]));
    }
  }
  json.EndObject();
}

void WriteConstants(JsonWriter& json, const ConstAnalysis& constants) {
  json.Text("const_args");
  json.StartArray();
  for (const int index : constants.arguments()) json.Int(index);
  json.EndArray();
  json.Text("const_nodes");
  WriteNames(json, constants.Nodes());
  json.Text("loop_varying_demands");
  json.StartArray();
  for (const LoopVaryingDemand& demand : constants.loop_varying_demands())
    json.Text(ToString(demand));
  json.EndArray();
}

void WriteSegments(JsonWriter& json, const Segmentation& segments) {
  json.Text("segments");
  json.StartArray();
  for (const Segment& segment : segments) WriteNames(json, segment.nodes());
  json.EndArray();
}

// A pass that ran more than once has one entry, for the sum.
void WriteTimings(JsonWriter& json, std::span<const PassTimer::Timing> timings) {
  json.Text("timings_ms");
  json.StartObject();
  for (const PassTimer::Timing& timing : timings) {
    if (&*std::ranges::find(timings, timing.pass, &PassTimer::Timing::pass) != &timing) continue;
    double total = 0;
    for (const PassTimer::Timing& other : timings)
      total += other.pass == timing.pass ? other.elapsed.count() : 0;
    json.Text(timing.pass);
    json.Double(total);
  }
  json.EndObject();
}

}  // namespace

std::string JsonReport(const PipelineRun& run, const Findings& findings) {
  rapidjson::StringBuffer buffer;
  JsonWriter json(buffer);
  json.StartObject();
  WriteNodes(json, run.graph());
  if (findings.shapes != nullptr) WriteShapes(json, run.graph(), *findings.shapes);
  if (findings.constants != nullptr) WriteConstants(json, *findings.constants);
  if (findings.segments != nullptr) WriteSegments(json, *findings.segments);
  WriteTimings(json, run.timings);
  json.EndObject();
  buffer.Put('\n');
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace graft::tool
