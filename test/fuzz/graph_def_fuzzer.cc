// Compares graft's walk over a GraphDef with protobuf's generated parser.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "fuzz/fuzz.h"
#include "graft/io/graph_def.h"
#include "graft/proto/graph.pb.h"

namespace graft::fuzz {
namespace {

void CompareTensor(const Tensor& tensor, const tf::TensorProto& def) {
  Require(static_cast<int>(tensor.dtype()) == def.dtype() &&
              std::ranges::equal(tensor.sizes(), def.tensor_shape().dim(), {}, {},
                                 &tf::TensorShapeProto::Dim::size),
          "a tensor has its dtype and shape");
  if (ElementSize(tensor.dtype()) > 0 && !def.tensor_content().empty()) {
    Require(tensor.bytes() == def.tensor_content(), "a tensor has its content");
  } else if (tensor.dtype() == DataType::kInt32 || tensor.dtype() == DataType::kFloat) {
    const bool is_float = tensor.dtype() == DataType::kFloat;
    const void* values =
        is_float ? static_cast<const void*>(def.float_val().data()) : def.int_val().data();
    const int64_t listed = is_float ? def.float_val_size() : def.int_val_size();
    const size_t size = 4 * std::min(listed, tensor.num_elements());
    Require(tensor.bytes() == std::string_view(static_cast<const char*>(values), size),
            "a tensor has its values");
  }
}

void CompareNode(const Node& node, const tf::NodeDef& def) {
  Require(node.name() == def.name() && node.op_name() == def.op() && node.device() == def.device(),
          "a node has its name, op and device");
  std::set<std::string_view> waits;
  int index = 0;
  for (const std::string_view input : def.input()) {
    if (input.starts_with('^')) {
      waits.insert(input.substr(1));
    } else {
      Require(index < node.num_inputs() && node.input(index) == *node.graph().GetOutput(input),
              "a node has its inputs");
      ++index;
    }
  }
  for (const ControlEdge& edge : node.control_inputs()) {
    Require(waits.erase(edge.producer().name()) == 1, "a control edge is in the file");
  }
  Require(index == node.num_inputs() && waits.empty(), "a node has as many edges as the file");

  std::map<std::string_view, const tf::AttrValue*> attrs;  // The later of two entries counts.
  for (const tf::AttrEntry& entry : def.attr()) attrs[entry.key()] = &entry.value();
  for (const auto& [name, value] : attrs) {
    if (value->has_tensor()) CompareTensor(node.attrs().Get(name).tensor(), value->tensor());
  }
}

// Fields that are only carried keep their encoding, which the generated code would tidy.
std::string Tidied(const Module& module) {
  const absl::StatusOr<std::string> saved = SerializeGraphDef(module);
  RequireOk(saved.status(), "what loads can be saved");
  tf::GraphDef message;
  Require(message.ParseFromString(*saved), "protobuf reads what was saved");
  message.DiscardUnknownFields();
  if (message.library().ByteSizeLong() == 0) message.clear_library();  // It held only such fields.
  return message.SerializeAsString();
}

}  // namespace

bool TakesGraphs() { return true; }

void Try(std::string_view input) {
  const absl::StatusOr<Module> walked = ParseGraphDef(input);
  if (walked.ok()) {
    for (const Function* function : walked->functions()) function->Body().IgnoreError();
  }
  // Besides, the walk takes text, and does not look inside what it only carries.
  tf::GraphDef message;
  if (!message.ParseFromString(std::string(input)) || message.node_size() == 0) return;
  message.DiscardUnknownFields();
  const absl::StatusOr<Module> canonical = ParseGraphDef(message.SerializeAsString());
  Require(!absl::IsDataLoss(canonical.status()), "the walk reads what protobuf writes");
  if (!walked.ok() || !canonical.ok()) return;

  Require(std::cmp_equal(walked->main().num_nodes(), message.node_size()), "every node is there");
  for (const Node& node : walked->main().nodes()) CompareNode(node, message.node(node.id()));
  const std::string saved = Tidied(*walked);
  Require(saved == Tidied(*canonical), "the encoding makes no difference");
  const absl::StatusOr<Module> reloaded = ParseGraphDef(saved);
  RequireOk(reloaded.status(), "what was saved loads");
  Require(Tidied(*reloaded) == saved, "a round trip changes nothing");
}

}  // namespace graft::fuzz
