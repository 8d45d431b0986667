// Bounds on what graft accepts, far above any real model. Input past one is refused at once.
#pragma once

#include <cstdint>

namespace graft {

inline constexpr int kMaxRank = 254;           // The same as TensorFlow's.
inline constexpr int kMaxInputs = 1 << 24;     // Of one node.
inline constexpr int kMaxOutputs = 1 << 16;    // Of one node.
inline constexpr int kMaxAttrDepth = 32;       // Function attributes within function attributes.
inline constexpr int64_t kMaxNodes = 1 << 26;  // In one graph.

}  // namespace graft
