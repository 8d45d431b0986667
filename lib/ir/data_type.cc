#include "graft/ir/data_type.h"

#include <iterator>

namespace graft {
namespace {

constexpr std::string_view kRefSuffix = "_ref";

}  // namespace

std::string ToString(DataType type) {
  return std::string(internal::FactsOfType(type).name).append(IsRef(type) ? kRefSuffix : "");
}

std::optional<DataType> ParseDataType(std::string_view name) {
  if (name == "float16") return DataType::kHalf;
  if (name == "float32") return DataType::kFloat;
  if (name == "float64") return DataType::kDouble;
  const bool is_ref = name.ends_with(kRefSuffix);
  if (is_ref) name.remove_suffix(kRefSuffix.size());
  for (int number = 0; number < std::ssize(internal::kTypeFacts); ++number) {
    if (internal::kTypeFacts[number].name == name)
      return DataTypeFromNumber(number + (is_ref ? kRefOffset : 0));
  }
  return std::nullopt;
}

}  // namespace graft
