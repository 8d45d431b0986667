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

// Bytes that an element takes in a Tensor; 0 for strings, resources, variants and unknown types.
int ElementSize(DataType type);

bool IsSignedInteger(DataType type);    // Not the quantized types.
bool IsUnsignedInteger(DataType type);  // Not the quantized types.
inline bool IsInteger(DataType type) { return IsSignedInteger(type) || IsUnsignedInteger(type); }
bool IsFloating(DataType type);  // half, bfloat16, float and double.
bool IsComplex(DataType type);
bool IsQuantized(DataType type);

// "float", "int32", "float_ref".
std::string ToString(DataType type);
// The inverse, which also reads NumPy's "float16", "float32" and "float64".
std::optional<DataType> ParseDataType(std::string_view name);
// The type with this number in a GraphDef, if there is one.
std::optional<DataType> DataTypeFromNumber(int64_t number);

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
