// Building messages from mixed parts.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace graft {
namespace internal {

void AppendNumber(std::string& out, int64_t value);
void AppendNumber(std::string& out, uint64_t value);
void AppendNumber(std::string& out, double value);

template <typename T>
void AppendPart(std::string& out, const T& part) {
  if constexpr (std::convertible_to<const T&, std::string_view> || std::same_as<T, char>) {
    out += part;
  } else if constexpr (std::signed_integral<T>) {
    AppendNumber(out, static_cast<int64_t>(part));
  } else if constexpr (std::unsigned_integral<T>) {
    AppendNumber(out, static_cast<uint64_t>(part));
  } else if constexpr (std::floating_point<T>) {
    AppendNumber(out, static_cast<double>(part));
  } else {
    out += ToString(part);
  }
}

}  // namespace internal

// Appends text, numbers and anything that has a ToString(), such as a DataType, Output or Shape.
// Unlike absl::StrAppend, it takes std::string_view with every build of Abseil.
template <typename... Parts>
void Append(std::string& out, const Parts&... parts) {
  (internal::AppendPart(out, parts), ...);
}

template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::string out;
  Append(out, parts...);
  return out;
}

template <typename Range>
std::string Join(const Range& parts, std::string_view separator = ", ") {
  std::string out;
  std::string_view before;
  for (const auto& part : parts) {
    Append(out, before, part);
    before = separator;
  }
  return out;
}

// "; did you mean 'x'?" for the candidate nearest to a name that was not found, or "" if none is
// near. A candidate that only adds or drops a scope counts as near. Linear in the candidates.
std::string DidYouMean(std::string_view wanted, std::span<const std::string_view> candidates);

}  // namespace graft
