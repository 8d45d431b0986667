// Bump allocation of objects that need no destructor.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

namespace graft {

// Everything it hands out keeps its address until the arena is destroyed.
class Arena {
 public:
  // `count` value-initialised objects.
  template <typename T>
  std::span<T> NewArray(size_t count) {
    T* first = Allocate<T>(count);
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  template <typename T>
  std::span<T> Copy(std::span<const T> values) {
    T* first = Allocate<T>(values.size());
    std::uninitialized_copy(values.begin(), values.end(), first);
    return {first, values.size()};
  }

  std::string_view Copy(std::string_view text) {
    return {Copy(std::span<const char>(text)).data(), text.size()};
  }

  // Room for `count` objects that the caller constructs.
  template <typename T>
  T* Allocate(size_t count = 1) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (count == 0) return nullptr;
    return static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
  }

 private:
  std::pmr::monotonic_buffer_resource memory_{size_t{16} << 10};
};

}  // namespace graft
