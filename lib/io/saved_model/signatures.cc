#include "io/saved_model/signatures.h"

#include <algorithm>
#include <set>
#include <vector>

#include "graft/support/status.h"
#include "io/graph_def/type_proto.h"

namespace graft {
namespace {

using Entries = std::vector<Signature::Entry>;

// Protobuf bounds how deep components nest.
absl::Status AddEntries(const std::string& key, const tf::TensorInfo& info, Entries& entries) {
  GRAFT_ASSIGN_OR_RETURN(const DataType type, io::DecodeType(info.dtype()));
  if (info.has_coo_sparse()) {
    const tf::TensorInfo::CooSparse& sparse = info.coo_sparse();
    entries.push_back({key + "_indices", sparse.indices_tensor_name(), DataType::kInt64});
    entries.push_back({key + "_values", sparse.values_tensor_name(), WithoutRef(type)});
    entries.push_back({key + "_shape", sparse.dense_shape_tensor_name(), DataType::kInt64});
  } else if (info.has_composite_tensor()) {
    for (int i = 0; i < info.composite_tensor().components_size(); ++i) {
      GRAFT_RETURN_IF_ERROR(
          AddEntries(Cat(key, "_", i), info.composite_tensor().components(i), entries));
    }
  } else {
    entries.push_back({key, info.name(), WithoutRef(type)});
    if (!info.has_tensor_shape()) return absl::OkStatus();
    GRAFT_ASSIGN_OR_RETURN(entries.back().shape, io::DecodeShape(info.tensor_shape()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Entries> DecodeEntries(
    const google::protobuf::RepeatedPtrField<tf::SignatureDef::Entry>& map) {
  Entries entries;
  for (const tf::SignatureDef::Entry& entry : map) {
    GRAFT_RETURN_IF_ERROR(AddEntries(entry.key(), entry.value(), entries));
  }
  std::ranges::stable_sort(entries, {}, &Signature::Entry::key);
  return entries;
}

absl::StatusOr<const Signature*> Choose(const Model& model, std::string_view name) {
  if (model.signatures.empty()) return NotFound("the model has no signatures");
  if (name.empty() && model.signatures.size() == 1) return model.signatures.data();
  std::vector<std::string_view> choices;
  for (const Signature& signature : model.signatures) {
    if (signature.name == (name.empty() ? "serving_default" : name)) return &signature;
    choices.push_back(signature.name);
  }
  if (name.empty()) return InvalidArgument("choose one of the signatures ", Join(choices));
  return NotFound("no signature is named '", name, "'; the choices are ", Join(choices));
}

}  // namespace

absl::StatusOr<Signature> io::DecodeSignatureDef(const std::string& name,
                                                 const tf::SignatureDef& def) {
  Signature signature{name};
  GRAFT_ASSIGN_OR_RETURN(signature.inputs, DecodeEntries(def.inputs()));
  GRAFT_ASSIGN_OR_RETURN(signature.outputs, DecodeEntries(def.outputs()));
  return signature;
}

absl::StatusOr<Config> SignatureConfig(const Model& model, std::string_view signature) {
  GRAFT_ASSIGN_OR_RETURN(const Signature* chosen, Choose(model, signature));
  // Two keys may stand for one tensor, which is fed or fetched once, under the first.
  Config config;
  std::set<std::string_view> seen;
  for (const Signature::Entry& input : chosen->inputs) {
    if (seen.insert(input.tensor).second) {
      config.feeds.push_back({input.tensor, input.shape, input.type, input.key});
    }
  }
  seen.clear();
  for (const Signature::Entry& output : chosen->outputs) {
    if (seen.insert(output.tensor).second) config.fetches.push_back({output.tensor, output.key});
  }
  return config;
}

}  // namespace graft
