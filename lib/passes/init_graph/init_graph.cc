#include "graft/passes/init_graph.h"

#include <utility>

#include "graft/ir/calls.h"
#include "graft/passes/functionalize.h"
#include "graft/support/status.h"
#include "passes/init_graph/cut.h"
#include "passes/init_graph/variables.h"

namespace graft {
namespace {

// Every attribute is of the right kind, so making the operation cannot fail.
const Node& AddBoundaryNode(Graph& graph, Op op, int index, DataType dtype, AttrList attrs,
                            std::span<const Output> inputs = {}) {
  attrs.Set("T", dtype);
  attrs.Set("index", index);
  return graph.AddNode(Cat(op == Op::kArg ? "_arg_" : "_retval_", index),
                       *graph.module().MakeOperation(op, std::move(attrs)).value(), inputs);
}

// Returns the argument for each feed.
std::vector<Output> AddFeedArguments(Graph& graph, const Config& config, const Cut& cut) {
  std::vector<Output> arguments;
  for (int i = 0; i < std::ssize(cut.feeds); ++i) {
    const Endpoint& feed = cut.feeds[i];
    const AttrList attrs = {{"_debug_name", config.feeds[i].name},
                            {"_feed_id", ToString(feed.output)},
                            {"_shape", feed.shape}};
    arguments.push_back(AddBoundaryNode(graph, Op::kArg, i, feed.dtype, attrs).output());
  }
  return arguments;
}

void AddResults(Graph& graph, const Config& config, const Cut& cut,
                std::span<const Output> fetched) {
  for (int i = 0; i < std::ssize(fetched); ++i) {
    AttrList attrs = {{"_fetch_id", ToString(cut.fetches[i].output)}};
    if (!config.fetches[i].name.empty()) attrs.Set("_debug_name", config.fetches[i].name);
    AddBoundaryNode(graph, Op::kRetval, i, cut.fetches[i].dtype, std::move(attrs),
                    fetched.subspan(i, 1));
    graph.SetPinned(*fetched[i].node, false);  // The _Retval stands for it from now on.
  }
}

void AddVariableArguments(Graph& graph, const Config& config,
                          std::span<const FoundVariable> variables) {
  for (int i = 0; i < std::ssize(variables); ++i) {
    const VariableArgument& wanted = config.variables[i];
    const Node& argument =
        AddBoundaryNode(graph, Op::kArg, std::ssize(config.feeds) + i, DataType::kResource,
                        {{"_debug_name", wanted.name.empty() ? wanted.node : wanted.name},
                         {"_handle_dtypes", std::vector{variables[i].dtype}},
                         {"_handle_shapes", std::vector{variables[i].shape}},
                         {"_is_read_only", wanted.is_read_only}});
    for (const Node* handle : variables[i].handles) {
      if (handle->is_erased()) continue;
      graph.ReplaceAllUses(handle->output(), argument.output());
      graph.CopyControlInputs(*handle, argument);
      graph.MoveControlOutputs(*handle, argument);
      graph.Erase(*handle);
    }
  }
}

absl::Status CheckFetchTypes(const Cut& cut) {
  for (const Endpoint& fetch : cut.fetches) {
    if (fetch.dtype != DataType::kUnknown) continue;
    return InvalidArgument("fetch '", fetch.output, "': its type is unknown until the op '",
                           fetch.output.node->op_name(), "' is declared");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status InitGraph(Module& module, const Config& config, const InitGraphOptions& options) {
  const auto dump = [&](std::string_view stage) {
    if (options.dump) options.dump(stage, module);
  };
  dump("input");
  Graph& graph = module.main();
  GRAFT_ASSIGN_OR_RETURN(Cut cut, PlanCut(graph, config));
  GRAFT_RETURN_IF_ERROR(CheckFetchTypes(cut));
  GRAFT_ASSIGN_OR_RETURN(const std::vector<FoundVariable> variables,
                         FindVariables(graph, config.variables));

  const std::vector<Output> arguments = AddFeedArguments(graph, config, cut);
  const std::vector<Output> fetched = ApplyCut(graph, cut, arguments);
  // An _Arg that the graph came with may have held the name until now.
  for (size_t i = 0; i < arguments.size(); ++i) graph.Rename(*arguments[i].node, Cat("_arg_", i));
  AddResults(graph, config, cut, fetched);
  AddVariableArguments(graph, config, variables);
  dump("pruned");

  // Like TensorFlow's, this pass leaves the attributes of surviving nodes alone.
  GRAFT_RETURN_IF_ERROR(Functionalize(module, {.keep_dangling_colocations = true}).status());
  GRAFT_RETURN_IF_ERROR(RemoveUnusedFunctions(module));
  dump("functionalized");
  return absl::OkStatus();
}

}  // namespace graft
