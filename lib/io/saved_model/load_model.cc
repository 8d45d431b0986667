// Tells what kind of model a path leads to, and pairs its graph with its checkpoint.
#include <filesystem>
#include <system_error>
#include <utility>

#include "graft/io/checkpoint.h"
#include "graft/io/graph_def.h"
#include "graft/io/saved_model.h"
#include "graft/ir/traversal.h"
#include "graft/proto/model.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/formats.h"
#include "io/saved_model/meta_graph.h"
#include "io/saved_model/restore_plan.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

// If `path` is a folder, it becomes that of the file in it.
absl::StatusOr<SharedBytes> ReadModelFile(std::string& path) {
  absl::StatusOr<SharedBytes> contents = io::ReadNonEmptyFile(path);
  std::error_code ignored;
  if (contents.ok() || !fs::is_directory(path, ignored)) return contents;
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (fs::exists(fs::path(path) / name, ignored)) {
      path = fs::path(path) / name;
      return io::ReadNonEmptyFile(path);
    }
  }
  return NotFound(path, " is a folder with no saved_model.pb; name the model's file instead");
}

std::string FolderOf(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

std::string DefaultCheckpoint(fs::path file, io::ModelFormat format) {
  if (format == io::ModelFormat::kSavedModel) return FolderOf(file) + "/variables/variables";
  return file.replace_extension();
}

absl::StatusOr<Model> Parse(const SharedBytes& file, io::ModelFormat format,
                            const std::string& path, const ModelOptions& options) {
  if (format == io::ModelFormat::kGraphDef) {
    GRAFT_ASSIGN_OR_RETURN(Module module, ParseGraphDef(file, {options.custom_ops}));
    return Model{std::move(module)};
  }
  if (format == io::ModelFormat::kMetaGraphDef) {
    GRAFT_ASSIGN_OR_RETURN(
        const SharedBytes binary,
        io::AsBinary(file, tf::MetaGraphDef::default_instance(), io::UnknownFields::kSkip));
    return io::ReadMetaGraph(binary, "", options.custom_ops);
  }
  GRAFT_ASSIGN_OR_RETURN(
      const SharedBytes binary,
      io::AsBinary(file, tf::SavedModel::default_instance(), io::UnknownFields::kSkip));
  GRAFT_ASSIGN_OR_RETURN(const std::string_view chosen,
                         io::ChooseMetaGraph(binary.bytes, options.tags));
  return io::ReadMetaGraph(binary.Narrowed(chosen), FolderOf(path), options.custom_ops);
}

// Without a restore op, the graph's savers are found by looking at all of it, and a variable that
// none of them restores goes by its name.
absl::StatusOr<std::vector<io::Restoration>> Plan(const Model& model,
                                                  const absl::StatusOr<Checkpoint>& checkpoint) {
  const Graph& graph = model.module.main();
  GRAFT_ASSIGN_OR_RETURN(std::vector<const Node*> nodes, TopologicalOrder(graph));
  if (const Node* restore_op = graph.Find(model.restore_op)) {
    const NodeSet run = Ancestors(graph, std::span(&restore_op, 1));
    std::erase_if(nodes, [&](const Node* node) { return !run.contains(*node); });
    return io::PlanRestore(nodes);
  }
  GRAFT_ASSIGN_OR_RETURN(std::vector<io::Restoration> plan, io::PlanRestore(nodes));
  NodeSet planned(graph);
  for (const io::Restoration& step : plan) planned.insert(*graph.Find(step.node));
  for (const Node* node : nodes) {
    if (IsVariable(node->op()) && !planned.contains(*node) && checkpoint->Contains(node->name())) {
      const std::string name(node->name());
      plan.push_back({name, std::vector<io::CheckpointPart>{{name, ""}}});
    }
  }
  return plan;
}

absl::StatusOr<std::vector<Tensor>> ReadParts(const absl::StatusOr<Checkpoint>& checkpoint,
                                              const io::Restoration& step) {
  GRAFT_RETURN_IF_ERROR(checkpoint.status());
  GRAFT_RETURN_IF_ERROR(step.parts.status());
  std::vector<Tensor> values;
  for (const io::CheckpointPart& part : *step.parts) {
    GRAFT_ASSIGN_OR_RETURN(values.emplace_back(), checkpoint->Read(part.name, part.slice));
  }
  return values;
}

absl::Status AddSavedState(const absl::StatusOr<Checkpoint>& checkpoint, Model& model) {
  GRAFT_ASSIGN_OR_RETURN(std::vector<io::Restoration> plan, Plan(model, checkpoint));
  for (io::Restoration& step : plan) {
    std::string node = step.node;
    model.saved_state.push_back({std::move(node), [checkpoint, step = std::move(step)] {
                                   return ReadParts(checkpoint, step);
                                 }});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> LoadModel(const std::string& path, const ModelOptions& options) {
  std::string file_path = path;
  GRAFT_ASSIGN_OR_RETURN(const SharedBytes file, ReadModelFile(file_path));
  const io::ModelFormat format = io::DetectModelFormat(file.bytes);
  GRAFT_ASSIGN_OR_RETURN(Model model,
                         WithContext(Parse(file, format, file_path, options), file_path));
  const bool is_named = !options.checkpoint.empty();
  if (!is_named && format == io::ModelFormat::kGraphDef) return model;

  const absl::StatusOr<Checkpoint> checkpoint =
      Checkpoint::Open(is_named ? options.checkpoint : DefaultCheckpoint(file_path, format));
  if (!checkpoint.ok() && is_named) return checkpoint.status();
  if (!checkpoint.ok() && model.restore_op.empty()) return model;
  GRAFT_RETURN_IF_ERROR(WithContext(AddSavedState(checkpoint, model), file_path));
  return model;
}

}  // namespace graft
