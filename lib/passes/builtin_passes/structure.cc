// The passes of builtin_passes.h that cut a graph and reshape its calls and control flow.
#include <utility>

#include "graft/passes/builtin_passes.h"
#include "graft/passes/functionalize.h"

namespace graft {

std::shared_ptr<const Pass> InitGraphPass(Config config, InitGraphOptions options) {
  return MakePass("init-graph", "Feeds become _Arg and fetches _Retval; prunes and functionalizes",
                  [config = std::move(config), options = std::move(options)](
                      Module& module, Analyses&) { return InitGraph(module, config, options); });
}

std::shared_ptr<const Pass> PrunePass(Config config, Notify notify) {
  return MakePass("prune", "Keeps what the fetches need; feeds become Placeholders",
                  [config = std::move(config), notify = std::move(notify)](
                      Module& module, Analyses&) -> absl::Status {
                    GRAFT_ASSIGN_OR_RETURN(const std::vector<std::string> placeholders,
                                           Prune(module, config));
                    for (size_t i = 0; notify && i < placeholders.size(); ++i) {
                      const std::string& tensor = config.feeds[i].tensor;
                      if (placeholders[i] == ParseTensorName(tensor).node) continue;
                      notify(Cat("feed '", placeholders[i], "' in place of '", tensor, "'"));
                    }
                    return absl::OkStatus();
                  });
}

std::shared_ptr<const Pass> FunctionalizePass() {
  return MakePass("functionalize", "Turns Switch, Merge, Enter and Exit into If and While",
                  [](Module& module, Analyses&) { return Functionalize(module).status(); });
}

std::shared_ptr<const Pass> InlinePass(InlineOptions options) {
  return MakePass("inline", "Replaces calls by the bodies of their functions",
                  [options = std::move(options)](Module& module, Analyses&) {
                    return InlineCalls(module, options).status();
                  });
}

std::shared_ptr<const Pass> RearrangeArgumentsPass(RearrangeOptions options) {
  return MakePass("rearrange-args",
                  "Inlines stateful calls; puts resources last in branches and loops",
                  [options](Module& module, Analyses&) {
                    return RearrangeFunctionArguments(module, options).status();
                  });
}

}  // namespace graft
