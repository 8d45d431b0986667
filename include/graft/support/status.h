// Making, annotating and propagating absl::Status.
#pragma once

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graft/support/text.h"

namespace graft {
namespace internal {

absl::Status Prefixed(const absl::Status& status, std::string_view prefix);

template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status PrefixedWith(const absl::Status& status,
                                                       const Parts&... parts) {
  return Prefixed(status, Cat(parts...));
}

}  // namespace internal

// Each takes the parts of its message as Cat() does.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status InvalidArgument(const Parts&... parts) {
  return absl::InvalidArgumentError(Cat(parts...));
}
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status NotFound(const Parts&... parts) {
  return absl::NotFoundError(Cat(parts...));
}
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status Unimplemented(const Parts&... parts) {
  return absl::UnimplementedError(Cat(parts...));
}
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status FailedPrecondition(const Parts&... parts) {
  return absl::FailedPreconditionError(Cat(parts...));
}
// For input past one of the limits in docs/limits.md.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status LimitExceeded(const Parts&... parts) {
  return absl::ResourceExhaustedError(Cat(parts...));
}

// Puts "<context>: " before an error's message. An OK status stays OK, and no text is built for it.
template <typename... Parts>
[[gnu::always_inline]] inline absl::Status WithContext(const absl::Status& status,
                                                       const Parts&... context) {
  return status.ok() ? absl::OkStatus() : internal::PrefixedWith(status, context...);
}
template <typename T, typename... Parts>
absl::StatusOr<T> WithContext(absl::StatusOr<T> result, const Parts&... context) {
  if (result.ok()) return result;
  return internal::PrefixedWith(result.status(), context...);
}

}  // namespace graft

#define GRAFT_RETURN_IF_ERROR(...)                                                    \
  do {                                                                                \
    if (::absl::Status graft_status = (__VA_ARGS__); !graft_status.ok()) [[unlikely]] \
      return graft_status;                                                            \
  } while (false)

// GRAFT_ASSIGN_OR_RETURN(Module module, LoadGraphDef(path));
#define GRAFT_ASSIGN_OR_RETURN(target, ...) \
  GRAFT_INTERNAL_ASSIGN(GRAFT_INTERNAL_PASTE(graft_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define GRAFT_INTERNAL_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                     \
  if (!result.ok()) [[unlikely]]                   \
    return std::move(result).status();             \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define GRAFT_INTERNAL_PASTE(a, b) GRAFT_INTERNAL_PASTE_EXPANDED(a, b)
#define GRAFT_INTERNAL_PASTE_EXPANDED(a, b) a##b
