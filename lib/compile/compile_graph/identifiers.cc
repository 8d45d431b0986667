#include "compile/compile_graph/identifiers.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "graft/compile/compile_graph.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace {

// The keywords of C and C++, the names that the header uses, and the functions that an object may
// call. A space is on each side of each.
constexpr absl::string_view kReservedWords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
    " using virtual void volatile wchar_t while xor xor_eq"
    " At_ NULL Run int32_t int64_t linux main size_t std storage_ uint8_t unix"
    " acosf acoshf asinf asinhf atan2f atanf atanhf ceilf cosf coshf erfcf expm1f floorf fmaf fmodf"
    " log1pf memcpy memmove memset nearbyintf powf rintf roundevenf sinf sinhf sqrtf tanf ";

constexpr size_t kMaxSuffixLength = 100;

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

absl::Status CheckIdentifier(std::string_view name) {
  if (name.empty() || !absl::ascii_isalpha(name[0]) ||
      !std::ranges::all_of(name, IsWordCharacter)) {
    return InvalidArgument("'", name, "' must be a letter, then letters, digits or underscores");
  }
  if (absl::StrContains(kReservedWords, Cat(" ", name, " "))) {
    return InvalidArgument("'", name, "' is reserved in C or C++");
  }
  return absl::OkStatus();
}

// The runs of letters and digits in `text`, joined by underscores.
std::string Words(std::string_view text) {
  std::string words;
  for (const char c : text.substr(0, kMaxSuffixLength)) {
    if (absl::ascii_isalnum(c)) {
      words += c;
    } else if (!words.empty() && !words.ends_with('_')) {
      words += '_';
    }
  }
  if (words.ends_with('_')) words.pop_back();
  return words;
}

}  // namespace

absl::Status CheckEntryPoint(std::string_view name) {
  return WithContext(CheckIdentifier(name), "entry point");
}

absl::Status CheckClassName(std::string_view name) {
  for (const absl::string_view part : absl::StrSplit(ToAbsl(name), "::")) {
    GRAFT_RETURN_IF_ERROR(WithContext(CheckIdentifier(ToStd(part)), "class name"));
  }
  return absl::OkStatus();
}

namespace compile {

std::vector<std::string> SafeSuffixes(std::span<const BufferSpec> buffers) {
  // A name that is safe as it stands is never taken by one that had to be changed.
  std::map<std::string, size_t> owners;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (Words(buffers[i].name) == buffers[i].name) owners.emplace(buffers[i].name, i);
  }
  std::vector<std::string> suffixes;
  for (size_t i = 0; i < buffers.size(); ++i) {
    std::string suffix = Words(buffers[i].name);
    if (suffix.empty()) suffix = Cat(i);
    while (owners.emplace(suffix, i).first->second != i) Append(suffix, "_", i);
    suffixes.push_back(std::move(suffix));
  }
  return suffixes;
}

std::string DefaultClassName(std::string_view entry_point) {
  std::string name;
  for (const absl::string_view word : absl::StrSplit(ToAbsl(entry_point), '_', absl::SkipEmpty())) {
    Append(name, absl::ascii_toupper(word[0]), ToStd(word.substr(1)));
  }
  return name.ends_with("Model") && name != entry_point ? name : name + "Model";
}

}  // namespace compile
}  // namespace graft
