#include "graft/ir/data_type.h"

#include <iterator>

namespace graft {
namespace {

enum class Family : uint8_t { kOther, kSigned, kUnsigned, kFloating, kComplex, kQuantized };

struct TypeFacts {
  std::string_view name;
  int size;
  Family family;
};

// By number.
constexpr TypeFacts kTypes[] = {
    {"unknown", 0, Family::kOther},
    {"float", 4, Family::kFloating},
    {"double", 8, Family::kFloating},
    {"int32", 4, Family::kSigned},
    {"uint8", 1, Family::kUnsigned},
    {"int16", 2, Family::kSigned},
    {"int8", 1, Family::kSigned},
    {"string", 0, Family::kOther},
    {"complex64", 8, Family::kComplex},
    {"int64", 8, Family::kSigned},
    {"bool", 1, Family::kOther},
    {"qint8", 1, Family::kQuantized},
    {"quint8", 1, Family::kQuantized},
    {"qint32", 4, Family::kQuantized},
    {"bfloat16", 2, Family::kFloating},
    {"qint16", 2, Family::kQuantized},
    {"quint16", 2, Family::kQuantized},
    {"uint16", 2, Family::kUnsigned},
    {"complex128", 16, Family::kComplex},
    {"half", 2, Family::kFloating},
    {"resource", 0, Family::kOther},
    {"variant", 0, Family::kOther},
    {"uint32", 4, Family::kUnsigned},
    {"uint64", 8, Family::kUnsigned},
    {"float8_e5m2", 1, Family::kOther},
    {"float8_e4m3fn", 1, Family::kOther},
    {"float8_e4m3fnuz", 1, Family::kOther},
    {"float8_e4m3b11fnuz", 1, Family::kOther},
    {"float8_e5m2fnuz", 1, Family::kOther},
    {"int4", 1, Family::kOther},
    {"uint4", 1, Family::kOther},
    {"int2", 1, Family::kOther},
    {"uint2", 1, Family::kOther},
};

constexpr std::string_view kRefSuffix = "_ref";

const TypeFacts& FactsOf(DataType type) { return kTypes[static_cast<int>(WithoutRef(type))]; }

}  // namespace

int ElementSize(DataType type) { return FactsOf(type).size; }
bool IsSignedInteger(DataType type) { return FactsOf(type).family == Family::kSigned; }
bool IsUnsignedInteger(DataType type) { return FactsOf(type).family == Family::kUnsigned; }
bool IsFloating(DataType type) { return FactsOf(type).family == Family::kFloating; }
bool IsComplex(DataType type) { return FactsOf(type).family == Family::kComplex; }
bool IsQuantized(DataType type) { return FactsOf(type).family == Family::kQuantized; }

std::string ToString(DataType type) {
  return std::string(FactsOf(type).name).append(IsRef(type) ? kRefSuffix : "");
}

std::optional<DataType> ParseDataType(std::string_view name) {
  if (name == "float16") return DataType::kHalf;
  if (name == "float32") return DataType::kFloat;
  if (name == "float64") return DataType::kDouble;
  const bool is_ref = name.ends_with(kRefSuffix);
  if (is_ref) name.remove_suffix(kRefSuffix.size());
  for (int number = 0; number < std::ssize(kTypes); ++number) {
    if (kTypes[number].name == name) return DataTypeFromNumber(number + (is_ref ? kRefOffset : 0));
  }
  return std::nullopt;
}

std::optional<DataType> DataTypeFromNumber(int64_t number) {
  const int64_t base = number > kRefOffset ? number - kRefOffset : number;
  if (base < 0 || base >= std::ssize(kTypes)) return std::nullopt;
  return static_cast<DataType>(number);
}

}  // namespace graft
