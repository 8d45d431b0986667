#include "graft/pass_manager.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "graft/ir/calls.h"
#include "support/strings.h"

namespace graft {
namespace {

class FunctionPass final : public Pass {
 public:
  using Body = std::function<absl::Status(Module&, Analyses&)>;

  FunctionPass(std::string name, std::string description, Body body)
      : name_(std::move(name)), description_(std::move(description)), body_(std::move(body)) {}

  std::string_view name() const override { return name_; }
  std::string_view description() const override { return description_; }
  absl::Status RunOnModule(Module& module, Analyses& analyses) const override {
    return body_(module, analyses);
  }

 private:
  std::string name_;
  std::string description_;
  Body body_;
};

absl::Status ForEachGraph(Module& module, absl::FunctionRef<absl::Status(Graph&)> run) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<Graph*> graphs, EditableGraphsCalleesFirst(module));
  for (Graph* graph : graphs) GRAFT_RETURN_IF_ERROR(run(*graph));
  return absl::OkStatus();
}

}  // namespace

absl::Status GraphPass::RunOnModule(Module& module, Analyses& analyses) const {
  return ForEachGraph(module, [&](Graph& graph) { return Run(graph, analyses); });
}

std::shared_ptr<const Pass> MakePass(std::string name, std::string description,
                                     std::function<absl::Status(Module&, Analyses&)> run) {
  return std::make_shared<FunctionPass>(std::move(name), std::move(description), std::move(run));
}

std::shared_ptr<const Pass> MakeGraphPass(std::string name, std::string description,
                                          std::function<absl::Status(Graph&, Analyses&)> run) {
  return MakePass(std::move(name), std::move(description),
                  [run = std::move(run)](Module& module, Analyses& analyses) {
                    return ForEachGraph(module, [&](Graph& graph) { return run(graph, analyses); });
                  });
}

PassManager& PassManager::Add(std::shared_ptr<const Pass> pass) {
  passes_.push_back(std::move(pass));
  return *this;
}

PassManager& PassManager::Watch(Instrument& instrument) {
  instruments_.push_back(&instrument);
  return *this;
}

absl::Status PassManager::Run(Module& module) const {
  Analyses analyses;
  return Run(module, analyses);
}

absl::Status PassManager::Run(Module& module, Analyses& analyses) const {
  for (const std::shared_ptr<const Pass>& pass : passes_) {
    GRAFT_RETURN_IF_ERROR(WithContext(RunOne(*pass, module, analyses), pass->name()));
    analyses.DropOutdated();
  }
  return absl::OkStatus();
}

absl::Status PassManager::RunOne(const Pass& pass, Module& module, Analyses& analyses) const {
  for (Instrument* instrument : instruments_)
    GRAFT_RETURN_IF_ERROR(instrument->BeforePass(pass, module));
  const uint64_t edits_before = module.edit_count();
  GRAFT_RETURN_IF_ERROR(pass.RunOnModule(module, analyses));
  const bool changed = module.edit_count() != edits_before;
  for (auto instrument = instruments_.rbegin(); instrument != instruments_.rend(); ++instrument) {
    GRAFT_RETURN_IF_ERROR((*instrument)->AfterPass(pass, module, changed));
  }
  return absl::OkStatus();
}

PassRegistry& PassRegistry::Add(std::shared_ptr<const Pass> pass) {
  std::erase_if(passes_, [&](const auto& earlier) { return earlier->name() == pass->name(); });
  passes_.push_back(std::move(pass));
  return *this;
}

absl::StatusOr<PassManager> PassRegistry::Pipeline(std::string_view comma_separated_names) const {
  std::vector<std::string_view> names;
  names.reserve(passes_.size());
  for (const auto& pass : passes_) names.push_back(pass->name());

  PassManager pipeline;
  for (const absl::string_view part :
       absl::StrSplit(ToAbsl(comma_separated_names), ',', absl::SkipWhitespace())) {
    const std::string_view name = ToStd(absl::StripAsciiWhitespace(part));
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      const std::string suggestion = DidYouMean(name, names);
      return NotFound("no pass is named '", name, "'",
                      suggestion.empty() ? Cat("; the passes are ", Join(names)) : suggestion);
    }
    pipeline.Add(passes_[found - names.begin()]);
  }
  return pipeline;
}

}  // namespace graft
