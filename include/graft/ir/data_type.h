// Element types.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace graft {

// Numbered as in a GraphDef. kUnknown is also the type of an unknown op's inputs and outputs.
enum class DataType : uint8_t {
  kUnknown = 0,
  kFloat = 1,
  kDouble = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUInt8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUInt16 = 16,
  kUInt16 = 17,
  kComplex128 = 18,
  kHalf = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
  kFloat8E5M2 = 24,
  kFloat8E4M3FN = 25,
  kFloat8E4M3FNUZ = 26,
  kFloat8E4M3B11FNUZ = 27,
  kFloat8E5M2FNUZ = 28,
  kInt4 = 29,
  kUInt4 = 30,
  kInt2 = 31,
  kUInt2 = 32,
};

// A TensorFlow 1 variable is a mutable "ref" tensor, numbered 100 above its element type.
inline constexpr int kRefOffset = 100;
constexpr bool IsRef(DataType type) { return static_cast<int>(type) > kRefOffset; }
constexpr DataType WithoutRef(DataType type) {
  return IsRef(type) ? static_cast<DataType>(static_cast<int>(type) - kRefOffset) : type;
}
constexpr DataType WithRef(DataType type) {
  if (type == DataType::kUnknown) return type;
  return static_cast<DataType>(static_cast<int>(WithoutRef(type)) + kRefOffset);
}

namespace internal {

enum class TypeFamily : uint8_t { kOther, kSigned, kUnsigned, kFloating, kComplex, kQuantized };

struct TypeFacts {
  std::string_view name;
  int size;
  TypeFamily family;
};

// By number.
inline constexpr TypeFacts kTypeFacts[] = {
    {"unknown", 0, TypeFamily::kOther},
    {"float", 4, TypeFamily::kFloating},
    {"double", 8, TypeFamily::kFloating},
    {"int32", 4, TypeFamily::kSigned},
    {"uint8", 1, TypeFamily::kUnsigned},
    {"int16", 2, TypeFamily::kSigned},
    {"int8", 1, TypeFamily::kSigned},
    {"string", 0, TypeFamily::kOther},
    {"complex64", 8, TypeFamily::kComplex},
    {"int64", 8, TypeFamily::kSigned},
    {"bool", 1, TypeFamily::kOther},
    {"qint8", 1, TypeFamily::kQuantized},
    {"quint8", 1, TypeFamily::kQuantized},
    {"qint32", 4, TypeFamily::kQuantized},
    {"bfloat16", 2, TypeFamily::kFloating},
    {"qint16", 2, TypeFamily::kQuantized},
    {"quint16", 2, TypeFamily::kQuantized},
    {"uint16", 2, TypeFamily::kUnsigned},
    {"complex128", 16, TypeFamily::kComplex},
    {"half", 2, TypeFamily::kFloating},
    {"resource", 0, TypeFamily::kOther},
    {"variant", 0, TypeFamily::kOther},
    {"uint32", 4, TypeFamily::kUnsigned},
    {"uint64", 8, TypeFamily::kUnsigned},
    {"float8_e5m2", 1, TypeFamily::kOther},
    {"float8_e4m3fn", 1, TypeFamily::kOther},
    {"float8_e4m3fnuz", 1, TypeFamily::kOther},
    {"float8_e4m3b11fnuz", 1, TypeFamily::kOther},
    {"float8_e5m2fnuz", 1, TypeFamily::kOther},
    {"int4", 1, TypeFamily::kOther},
    {"uint4", 1, TypeFamily::kOther},
    {"int2", 1, TypeFamily::kOther},
    {"uint2", 1, TypeFamily::kOther},
};

constexpr const TypeFacts& FactsOfType(DataType type) {
  return kTypeFacts[static_cast<int>(WithoutRef(type))];
}

}  // namespace internal

// Bytes that an element takes in a Tensor; 0 for strings, resources, variants and unknown types.
constexpr int ElementSize(DataType type) { return internal::FactsOfType(type).size; }

// The integers do not include the quantized types.
constexpr bool IsSignedInteger(DataType type) {
  return internal::FactsOfType(type).family == internal::TypeFamily::kSigned;
}
constexpr bool IsUnsignedInteger(DataType type) {
  return internal::FactsOfType(type).family == internal::TypeFamily::kUnsigned;
}
constexpr bool IsInteger(DataType type) { return IsSignedInteger(type) || IsUnsignedInteger(type); }
// half, bfloat16, float and double.
constexpr bool IsFloating(DataType type) {
  return internal::FactsOfType(type).family == internal::TypeFamily::kFloating;
}
constexpr bool IsComplex(DataType type) {
  return internal::FactsOfType(type).family == internal::TypeFamily::kComplex;
}
constexpr bool IsQuantized(DataType type) {
  return internal::FactsOfType(type).family == internal::TypeFamily::kQuantized;
}

// "float", "int32", "float_ref".
std::string ToString(DataType type);
// The inverse, which also reads NumPy's "float16", "float32" and "float64".
std::optional<DataType> ParseDataType(std::string_view name);
// The type with this number in a GraphDef, if there is one.
constexpr std::optional<DataType> DataTypeFromNumber(int64_t number) {
  const int64_t base = number > kRefOffset ? number - kRefOffset : number;
  if (base < 0 || base >= std::ssize(internal::kTypeFacts)) return std::nullopt;
  return static_cast<DataType>(number);
}

template <typename T>
constexpr DataType DataTypeOf() {
  if (std::is_same_v<T, float>) return DataType::kFloat;
  if (std::is_same_v<T, double>) return DataType::kDouble;
  if (std::is_same_v<T, bool>) return DataType::kBool;
  if (std::is_same_v<T, int8_t>) return DataType::kInt8;
  if (std::is_same_v<T, int16_t>) return DataType::kInt16;
  if (std::is_same_v<T, int32_t>) return DataType::kInt32;
  if (std::is_same_v<T, int64_t>) return DataType::kInt64;
  if (std::is_same_v<T, uint8_t>) return DataType::kUInt8;
  if (std::is_same_v<T, uint16_t>) return DataType::kUInt16;
  if (std::is_same_v<T, uint32_t>) return DataType::kUInt32;
  if (std::is_same_v<T, uint64_t>) return DataType::kUInt64;
  return DataType::kUnknown;
}

}  // namespace graft
