// What loading and saving must agree on.
#pragma once

#include <string_view>

namespace graft::io {

// Up to this producer version, a Placeholder whose `shape` is [] has an unknown one.
inline constexpr int kLastVersionWithoutScalarPlaceholders = 21;

// What a FunctionDef says of its arguments and results lands on the _Arg and _Retval nodes under
// TensorFlow's names.
inline constexpr std::string_view kHandleTypesAttr = "_handle_dtypes";
inline constexpr std::string_view kHandleShapesAttr = "_handle_shapes";
inline constexpr std::string_view kResourceIdAttr = "_resource_arg_unique_id";
inline constexpr std::string_view kResultSuffix = "_RetVal";

// A FunctionDef names outputs, as in "node:indices:0", where a GraphDef numbers them, and only an
// op's signature relates the two. So an unknown op in a function has a port for each name that is
// used, and lists those names, such as "indices:0", in this attribute.
inline constexpr std::string_view kOutputNamesAttr = "_output_names";

bool IsNodeNameCharacter(char c);

// TensorFlow's rule, with internal names such as "_arg_0" allowed.
bool IsValidNodeName(std::string_view name);

}  // namespace graft::io
