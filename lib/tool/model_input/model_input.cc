#include "tool/model_input/model_input.h"

#include <algorithm>
#include <utility>

#include "graft/io/graph_def.h"
#include "graft/support/status.h"
#include "tool/model_input/exit_status.h"

namespace graft::tool {
namespace {

bool IsSameTensor(std::string_view a, std::string_view b) {
  const TensorName first = ParseTensorName(a);
  const TensorName second = ParseTensorName(b);
  return first.node == second.node && first.port == second.port;
}

// A flag changes the feed of the same tensor, if there is one.
absl::Status OverlayFeeds(const std::vector<std::string>& flags, std::vector<Feed>& feeds) {
  std::vector<Feed> added;
  for (const std::string& flag : flags) {
    absl::StatusOr<Feed> feed = ParseFeed(flag);
    if (!feed.ok()) return AsWrongUsage(feed.status());
    const auto same = std::ranges::find_if(
        feeds, [&](const Feed& old) { return IsSameTensor(old.tensor, feed->tensor); });
    if (same == feeds.end()) {
      added.push_back(*std::move(feed));
      continue;
    }
    if (feed->shape.has_rank()) same->shape = feed->shape;
    if (feed->type != DataType::kUnknown) same->type = feed->type;
  }
  feeds.insert(feeds.end(), added.begin(), added.end());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> LoadModelInput(const ModelFlags& flags, OpRegistry custom_ops) {
  for (const std::string& path : flags.op_defs) GRAFT_RETURN_IF_ERROR(LoadOpList(path, custom_ops));
  return LoadModel(
      flags.model,
      {.tags = flags.tags, .checkpoint = flags.checkpoint, .custom_ops = std::move(custom_ops)});
}

bool NamesEndpoints(const ModelFlags& flags) {
  return !flags.config.empty() || !flags.signature.empty() || !flags.fetches.empty() ||
         !flags.feeds.empty();
}

absl::StatusOr<Config> ConfigFor(const ModelFlags& flags, const Model& model) {
  Config config;
  if (!flags.config.empty()) {
    GRAFT_ASSIGN_OR_RETURN(config, LoadConfig(flags.config));
  } else if (!flags.signature.empty() ||
             (!model.signatures.empty() && (flags.fetches.empty() || flags.feeds.empty()))) {
    GRAFT_ASSIGN_OR_RETURN(config,
                           WithContext(SignatureConfig(model, flags.signature), flags.model));
  } else if (flags.fetches.empty()) {
    return AsWrongUsage(
        InvalidArgument("say what to compute with --config, or with --feed and --fetch; `graft "
                        "inspect` lists candidates"));
  }
  GRAFT_RETURN_IF_ERROR(OverlayFeeds(flags.feeds, config.feeds));
  if (!flags.fetches.empty()) config.fetches.clear();
  for (const std::string& tensor : flags.fetches) config.fetches.push_back({tensor});
  return config;
}

}  // namespace graft::tool
