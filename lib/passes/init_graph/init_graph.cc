#include "graft/passes/init_graph.h"

#include <utility>

#include "graft/ir/calls.h"
#include "graft/ir/purity.h"
#include "graft/passes/functionalize.h"
#include "graft/support/status.h"
#include "passes/init_graph/cut.h"
#include "passes/init_graph/variables.h"

namespace graft {
namespace {

// Room for the attributes of any boundary node, which unlike a braced list are moved, not copied.
AttrList BoundaryAttrs(DataType dtype) {
  constexpr size_t kMostAttrs = 6;
  AttrList attrs;
  attrs.Reserve(kMostAttrs);
  attrs.Set("T", dtype);
  return attrs;
}

// Every attribute is of the right kind, so this cannot fail.
const Operation& BoundaryOperation(Graph& graph, Op op, int index, AttrList attrs) {
  attrs.Set("index", index);
  return *graph.module().MakeOperation(op, std::move(attrs)).value();
}

std::string ArgumentName(int index) { return Cat("_arg_", index); }

const Operation& FeedOperation(Graph& graph, const Config& config, const Endpoint& feed) {
  AttrList attrs = BoundaryAttrs(feed.dtype);
  attrs.Set("_debug_name", config.feeds[feed.feed].name);
  attrs.Set("_feed_id", ToString(feed.output));
  attrs.Set("_shape", feed.shape);
  return BoundaryOperation(graph, Op::kArg, feed.feed, std::move(attrs));
}

// Returns the argument for each feed. A graph input turns into its own, and so keeps its place
// before its readers.
std::vector<Output> AddFeedArguments(Graph& graph, const Config& config, const Cut& cut) {
  std::vector<Output> arguments;
  arguments.reserve(cut.feeds.size());
  for (const Endpoint& feed : cut.feeds) {
    const Operation& operation = FeedOperation(graph, config, feed);
    const Node& node = *feed.output.node;
    if (!IsGraphInput(node)) {
      arguments.push_back(graph.AddNode(ArgumentName(feed.feed), operation).output());
      continue;
    }
    graph.SetOperation(node, operation);
    graph.SetDevice(node, {});
    graph.SetExtraFields(node, {});
    graph.SetPinned(node, false);
    arguments.push_back(feed.output);
  }
  return arguments;
}

// An _Arg that the graph came with may hold another's name until it is renamed too.
void NameArguments(Graph& graph, std::span<const Output> arguments) {
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < std::ssize(arguments); ++i) {
      graph.Rename(*arguments[i].node, ArgumentName(i));
    }
  }
}

void AddResults(Graph& graph, const Config& config, const Cut& cut,
                std::span<const Output> fetched) {
  for (int i = 0; i < std::ssize(fetched); ++i) {
    AttrList attrs = BoundaryAttrs(cut.fetches[i].dtype);
    if (!config.fetches[i].name.empty()) attrs.Set("_debug_name", config.fetches[i].name);
    attrs.Set("_fetch_id", ToString(cut.fetches[i].output));
    graph.AddNode(Cat("_retval_", i), BoundaryOperation(graph, Op::kRetval, i, std::move(attrs)),
                  fetched.subspan(i, 1));
    graph.SetPinned(*fetched[i].node, false);  // The _Retval stands for it from now on.
  }
}

void AddVariableArguments(Graph& graph, const Config& config,
                          std::span<const FoundVariable> variables) {
  for (int i = 0; i < std::ssize(variables); ++i) {
    const VariableArgument& wanted = config.variables[i];
    AttrList attrs = BoundaryAttrs(DataType::kResource);
    attrs.Set("_debug_name", wanted.name.empty() ? wanted.node : wanted.name);
    attrs.Set("_handle_dtypes", std::vector{variables[i].dtype});
    attrs.Set("_handle_shapes", std::vector{variables[i].shape});
    attrs.Set("_is_read_only", wanted.is_read_only);
    const int index = static_cast<int>(config.feeds.size()) + i;
    const Node& argument = graph.AddNode(
        ArgumentName(index), BoundaryOperation(graph, Op::kArg, index, std::move(attrs)));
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
  AddResults(graph, config, cut, fetched);
  NameArguments(graph, arguments);  // Not before, since a result may record the old name.
  AddVariableArguments(graph, config, variables);
  dump("pruned");

  // Like TensorFlow's, this pass leaves the attributes of surviving nodes alone.
  GRAFT_RETURN_IF_ERROR(Functionalize(module, {.keep_dangling_colocations = true}).status());
  GRAFT_RETURN_IF_ERROR(RemoveUnusedFunctions(module));
  dump("functionalized");
  return absl::OkStatus();
}

}  // namespace graft
