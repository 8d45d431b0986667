#include "io/saved_model/meta_graph.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "graft/ir/builder.h"
#include "graft/proto/model.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/graph_reader.h"
#include "io/graph_def/op_def.h"
#include "io/saved_model/signatures.h"

namespace graft::io {
namespace {

using Meta = tf::MetaGraphDef;
using TagSet = std::set<std::string>;

constexpr std::string_view kInitSignature = "__saved_model_init_op";

absl::StatusOr<TagSet> TagsOf(std::string_view meta_graph) {
  TagSet tags;
  FieldReader fields(meta_graph);
  while (fields.Next()) {
    if (fields.tag() != BytesTag(Meta::kMetaInfoDefFieldNumber)) continue;
    for (FieldReader info(fields.bytes()); info.Next();) {
      if (info.tag() == BytesTag(Meta::MetaInfoDef::kTagsFieldNumber)) tags.emplace(info.bytes());
    }
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  return tags;
}

// Parses all but the graph, which it returns, and the fields that graft does not declare.
absl::StatusOr<std::string_view> ReadSurroundings(std::string_view meta_graph, Meta& meta) {
  std::string_view graph;
  FieldReader fields(meta_graph);
  while (fields.Next()) {
    if (fields.tag() == BytesTag(Meta::kGraphDefFieldNumber)) {
      graph = fields.bytes();
    } else if (FieldNumber(fields.tag()) <= Meta::kAssetFileDefFieldNumber) {
      GRAFT_RETURN_IF_ERROR(MergeBinary(fields.encoding(), meta));
    }
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  return graph;
}

const tf::CollectionDef& Collection(const Meta& meta, std::string_view key) {
  for (const Meta::CollectionEntry& entry : meta.collection_def()) {
    if (entry.key() == key) return entry.value();
  }
  return tf::CollectionDef::default_instance();
}

// Each version of TensorFlow has had its own place for these.
std::vector<std::string_view> InitOps(const Meta& meta) {
  for (const Meta::SignatureEntry& entry : meta.signature_def()) {
    if (entry.key() == kInitSignature && entry.value().outputs_size() > 0) {
      return {entry.value().outputs(0).value().name()};
    }
  }
  for (const char* key : {"saved_model_main_op", "legacy_init_op", "table_initializer"}) {
    const auto& names = Collection(meta, key).node_list().value();
    if (!names.empty()) return {names.begin(), names.end()};
  }
  return {};
}

absl::Status PinInitOp(const Meta& meta, Model& model) {
  Graph& graph = model.module.main();
  std::vector<const Node*> steps;
  for (const std::string_view name : InitOps(meta)) {
    GRAFT_ASSIGN_OR_RETURN(steps.emplace_back(),
                           WithContext(graph.GetNode(ParseTensorName(name).node), "the init op"));
  }
  if (steps.empty()) return absl::OkStatus();
  const Node* init = steps[0];
  if (steps.size() > 1) {
    init = Builder(graph).Add("init_all_tables", Op::kNoOp).node;
    for (const Node* step : steps) graph.AddControlEdge(*step, *init);
  }
  graph.SetPinned(*init);
  model.init_op = init->name();
  return absl::OkStatus();
}

// TensorFlow feeds the path. A default serves as well, and may still be fed if the file moves.
absl::Status AddAsset(const tf::AssetFileDef& asset, const std::string& folder, Model& model) {
  Graph& graph = model.module.main();
  const Node* node = graph.Find(ParseTensorName(asset.tensor_info().name()).node);
  if (node == nullptr) return absl::OkStatus();
  if (node->num_outputs() != 1 || node->output().dtype() != DataType::kString) {
    return InvalidArgument(*node, " cannot hold the path of the asset '", asset.filename(), "'");
  }
  std::error_code ignored;
  const std::string path =
      std::filesystem::absolute(Cat(folder, "/assets/", asset.filename()), ignored);
  GRAFT_ASSIGN_OR_RETURN(Tensor value, Tensor::FromStrings({}, {path}));
  Builder builder(graph);
  const Output constant = builder.Const(Cat(node->name(), "/path"), std::move(value));
  const Output defaulted = builder.Add(node->name(), Op::kPlaceholderWithDefault, {constant},
                                       {{"shape", ShapeSpec::Scalar()}});
  GRAFT_RETURN_IF_ERROR(builder.status());
  graph.Replace(*node, *defaulted.node);
  model.assets.push_back({std::string(node->name()), path});
  return absl::OkStatus();
}

absl::Status AddAssets(const Meta& meta, const std::string& folder, Model& model) {
  for (const tf::AssetFileDef& asset : meta.asset_file_def()) {
    GRAFT_RETURN_IF_ERROR(AddAsset(asset, folder, model));
  }
  if (meta.asset_file_def_size() > 0) return absl::OkStatus();
  for (const auto& any : Collection(meta, "saved_model_assets").any_list().value()) {
    tf::AssetFileDef asset;
    GRAFT_RETURN_IF_ERROR(MergeBinary(any.value(), asset));
    GRAFT_RETURN_IF_ERROR(AddAsset(asset, folder, model));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string_view> ChooseMetaGraph(std::string_view saved_model,
                                                 std::span<const std::string> tags) {
  const TagSet wanted = tags.empty() ? TagSet{"serve"} : TagSet(tags.begin(), tags.end());
  std::vector<std::string> choices;
  std::string_view meta_graph;
  FieldReader fields(saved_model);
  while (fields.Next()) {
    if (fields.tag() != BytesTag(tf::SavedModel::kMetaGraphsFieldNumber)) continue;
    meta_graph = fields.bytes();
    GRAFT_ASSIGN_OR_RETURN(const TagSet found, TagsOf(meta_graph));
    if (found == wanted) return meta_graph;
    choices.push_back(Cat("'", Join(found, ","), "'"));
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  if (choices.empty()) return InvalidArgument("the SavedModel holds no graph");
  if (choices.size() == 1 && tags.empty()) return meta_graph;
  return NotFound("no graph has exactly the tags '", Join(wanted, ","), "'; the choices are ",
                  Join(choices));
}

absl::StatusOr<Model> ReadMetaGraph(const SharedBytes& meta_graph, const std::string& folder,
                                    OpRegistry custom_ops) {
  Meta meta;
  GRAFT_ASSIGN_OR_RETURN(const std::string_view graph, ReadSurroundings(meta_graph.bytes, meta));
  for (const tf::OpDef& op : meta.meta_info_def().stripped_op_list().op()) {
    // If this fails, the caller has declared the op too, or it stays opaque.
    RegisterOp(op, custom_ops).IgnoreError();
  }
  GRAFT_ASSIGN_OR_RETURN(Module module,
                         ReadGraphDef(meta_graph.Narrowed(graph), std::move(custom_ops)));
  const auto& tags = meta.meta_info_def().tags();
  Model model{.module = std::move(module), .tags = {tags.begin(), tags.end()}};

  for (const Meta::SignatureEntry& entry : meta.signature_def()) {
    if (entry.key().starts_with("__saved_model_")) continue;  // The init op or the train op.
    GRAFT_ASSIGN_OR_RETURN(model.signatures.emplace_back(),
                           WithContext(DecodeSignatureDef(entry.key(), entry.value()),
                                       "signature '", entry.key(), "'"));
  }
  std::ranges::stable_sort(model.signatures, {}, &Signature::name);
  if (!folder.empty()) GRAFT_RETURN_IF_ERROR(AddAssets(meta, folder, model));
  GRAFT_RETURN_IF_ERROR(PinInitOp(meta, model));
  const std::string_view restore_op = ParseTensorName(meta.saver_def().restore_op_name()).node;
  if (model.module.main().Find(restore_op) != nullptr) model.restore_op = restore_op;
  return model;
}

}  // namespace graft::io
