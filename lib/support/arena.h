// Bump allocation of objects that need no destructor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace graft {

// Everything it hands out keeps its address until the arena is destroyed.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  template <typename T>
  T* New(const T& value) {
    return std::construct_at(Allocate<T>(), value);
  }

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
    const size_t size = count * sizeof(T);
    next_ += -reinterpret_cast<uintptr_t>(next_) % alignof(T);  // Never past the aligned end_.
    if (size > static_cast<size_t>(end_ - next_)) [[unlikely]]
      AddBlock(size);
    return reinterpret_cast<T*>(std::exchange(next_, next_ + size));
  }

 private:
  struct Free {
    void operator()(void* block) const { ::operator delete(block, alignment); }

    std::align_val_t alignment;
  };

  void AddBlock(size_t at_least);

  std::vector<std::unique_ptr<void, Free>> blocks_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace graft
