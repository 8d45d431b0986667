// Bounds on what graft accepts, far above any real model. Input past one is refused at once.
#pragma once

#include <cstdint>

namespace graft {

inline constexpr int kMaxRank = 254;           // The same as TensorFlow's.
inline constexpr int kMaxInputs = 1 << 24;     // Of one node.
inline constexpr int kMaxOutputs = 1 << 16;    // Of one node.
inline constexpr int kMaxAttrDepth = 32;       // Function attributes within function attributes.
inline constexpr int64_t kMaxNodes = 1 << 26;  // In one graph.

// Of a polymorphic function: its sets of attribute values, and the functions named in one set.
inline constexpr int kMaxInstances = 1 << 12;
inline constexpr int kMaxBoundFunctions = 1 << 10;

// The nodes, inputs and outputs that a GraphDef stands for, beyond one for each of its bytes.
inline constexpr int64_t kMaxExpansion = 1 << 20;

}  // namespace graft
