#include "tool/compile/compile_command.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "graft/io/file.h"
#include "graft/passes/freeze.h"
#include "graft/passes/init_graph.h"
#include "graft/support/status.h"
#include "tool/compile/progress.h"
#include "tool/model_input/exit_status.h"

namespace graft::tool {
namespace {

absl::Status CheckFlags(const CompileFlags& flags) {
  GRAFT_RETURN_IF_ERROR(CheckEntryPoint(flags.options.entry_point));
  if (!flags.class_name.empty()) GRAFT_RETURN_IF_ERROR(CheckClassName(flags.class_name));
  std::error_code ignored;
  const std::filesystem::path object = std::filesystem::absolute(flags.object_path, ignored);
  const std::filesystem::path header = std::filesystem::absolute(flags.header_path, ignored);
  if (object.lexically_normal() == header.lexically_normal() && object != "/dev/null") {
    return InvalidArgument("--out-object and --out-header name the same file");
  }
  return absl::OkStatus();
}

// Compiled code keeps no state between calls, so a variable that the model changes becomes an
// argument, and no init op runs.
absl::Status FreezeWeights(Model& model, Config& config) {
  if (model.saved_state.empty() && model.init_op.empty()) return absl::OkStatus();
  GRAFT_ASSIGN_OR_RETURN(const FreezeResult frozen, Freeze(model.module, StateOf(model), config));
  Graph& graph = model.module.main();
  for (const std::string& name : frozen.kept) {
    const Node* node = graph.Find(name);
    if (node != nullptr && node->op() == Op::kVarHandleOp) config.variables.push_back({name});
  }
  for (const std::string& init_op : {model.init_op, frozen.init_op}) {
    if (const Node* node = graph.Find(init_op)) graph.SetPinned(*node, false);
  }
  return absl::OkStatus();
}

struct Products {
  CompiledGraph compiled;
  std::string header;
  size_t num_declared_arguments = 0;
};

absl::StatusOr<Products> Build(const CompileFlags& flags) {
  Progress progress;
  progress.Start("loading the model");
  GRAFT_ASSIGN_OR_RETURN(Model model, LoadModelInput(flags.input));
  GRAFT_ASSIGN_OR_RETURN(Config config, ConfigFor(flags.input, model));
  Products products = {.num_declared_arguments = config.feeds.size() + config.variables.size()};
  GRAFT_RETURN_IF_ERROR(FreezeWeights(model, config));
  GRAFT_RETURN_IF_ERROR(InitGraph(model.module, config));

  CompileOptions options = flags.options;
  options.on_progress = [&](std::string_view stage) { progress.Start(stage); };
  GRAFT_ASSIGN_OR_RETURN(products.compiled, CompileGraph(model.module, options));
  GRAFT_ASSIGN_OR_RETURN(products.header, GenerateHeader(products.compiled, flags.class_name));
  return products;
}

}  // namespace

absl::Status Compile(const CompileFlags& flags) {
  GRAFT_RETURN_IF_ERROR(AsWrongUsage(CheckFlags(flags)));
  GRAFT_ASSIGN_OR_RETURN(const Products products, Build(flags));
  const FileContents files[] = {{flags.object_path, products.compiled.object},
                                {flags.header_path, products.header}};
  GRAFT_RETURN_IF_ERROR(WriteFilesTogether(files));
  const std::span<const BufferSpec> arguments = products.compiled.shape.arguments;
  for (const BufferSpec& added : arguments.subspan(products.num_declared_arguments)) {
    PrintNote(Cat("the model changes the variable '", added.name,
                  "', so it is an argument: give it its first value before the first call"));
  }
  return absl::OkStatus();
}

}  // namespace graft::tool
