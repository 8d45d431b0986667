// Bump allocation of objects that need no destructor.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace graft {

// Everything it hands out keeps its address until the arena is destroyed.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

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
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignof(std::max_align_t));
    if (count == 0) return nullptr;
    const size_t size = count * sizeof(T);
    if (std::align(alignof(T), size, next_, room_) == nullptr) [[unlikely]]
      AddBlock(size);
    T* first = static_cast<T*>(next_);
    next_ = first + count;
    room_ -= size;
    return first;
  }

 private:
  // Blocks grow, so a small graph takes little memory, but stay small enough for malloc to reuse.
  static constexpr size_t kFirstBlockSize = size_t{8} << 10;
  static constexpr size_t kLargestBlockSize = size_t{64} << 10;

  [[gnu::noinline]] void AddBlock(size_t at_least) {
    room_ = std::max(at_least, std::min(kFirstBlockSize * (blocks_.size() + 1), kLargestBlockSize));
    next_ = blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(room_)).get();
  }

  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  void* next_ = nullptr;
  size_t room_ = 0;
};

}  // namespace graft
