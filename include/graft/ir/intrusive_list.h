// The list that links edges to their nodes. An implementation detail of node.h.
#pragma once

#include <cstddef>
#include <iterator>

namespace graft::internal {

template <typename T>
struct Link {
  T* next = nullptr;
  T* previous = nullptr;  // The first element's is the last, so a list is one pointer.
};

template <typename T, Link<T> T::* kLink>
class IntrusiveList {
 public:
  // Reads one step ahead, so the current element may be removed.
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(const T* at) : at_(at), next_(at != nullptr ? (at->*kLink).next : nullptr) {}
    const T& operator*() const { return *at_; }
    const T* operator->() const { return at_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    const T* at_ = nullptr;
    const T* next_ = nullptr;
  };

  Iterator begin() const { return Iterator(first_); }
  Iterator end() const { return Iterator(); }
  bool empty() const { return first_ == nullptr; }
  bool has_one() const { return first_ != nullptr && (first_->*kLink).next == nullptr; }
  const T& front() const { return *first_; }

  void PushBack(T& element) {
    if (first_ == nullptr) {
      element.*kLink = {nullptr, &element};
      first_ = &element;
      return;
    }
    T*& last = (first_->*kLink).previous;
    element.*kLink = {nullptr, last};
    (last->*kLink).next = &element;
    last = &element;
  }

  void Remove(T& element) {
    const auto [next, previous] = element.*kLink;
    ((next != nullptr ? next : first_)->*kLink).previous = previous;
    (&element == first_ ? first_ : (previous->*kLink).next) = next;
  }

 private:
  T* first_ = nullptr;
};

}  // namespace graft::internal
