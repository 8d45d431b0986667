#include "graft/ir/config.h"

#include "graft/support/status.h"
#include "ir/text_reader.h"

namespace graft {

absl::StatusOr<Feed> ParseFeed(std::string_view text) {
  const size_t equals = text.find('=');
  Feed feed{std::string(text.substr(0, equals))};
  if (equals == std::string_view::npos) return feed;

  TextReader reader(text.substr(equals + 1));
  if (!reader.Peek("[")) feed.type = reader.Type();
  if (!reader.AtEnd()) feed.shape = reader.Shape("[", "]");
  if (!reader.AtEnd()) reader.Fail("nothing more");
  GRAFT_RETURN_IF_ERROR(
      WithContext(reader.status(), "feed '", text, "' is not like 'x:0=float[batch,784]'"));
  return feed;
}

}  // namespace graft
