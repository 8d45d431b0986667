// Disjoint sets that each carry a property.
#pragma once

#include <concepts>
#include <optional>
#include <utility>
#include <vector>

namespace graft {

// `Merge(a, b)`, found beside the type, gives the property of a union, or nothing if two sets with
// these properties must stay apart.
template <typename T>
concept Mergeable = requires(const T& a, const T& b) {
  { Merge(a, b) } -> std::same_as<std::optional<T>>;
};

// The property of sets that may always be joined.
struct NoProperty {
  friend std::optional<NoProperty> Merge(NoProperty, NoProperty) { return NoProperty(); }
};

// Elements are numbered from 0. Union by size with path halving: nearly constant time a call.
template <Mergeable Property = NoProperty>
class UnionFind {
 public:
  // Sets of one element each.
  explicit UnionFind(int count = 0, const Property& property = {})
      : links_(count, -1), properties_(count, property) {}

  // Adds a set of one element, and returns the element.
  int Add(Property property = {}) {
    links_.push_back(-1);
    properties_.push_back(std::move(property));
    return static_cast<int>(links_.size()) - 1;
  }

  // The element that stands for a set until the set is next joined.
  int Find(int element) {
    while (links_[element] >= 0) {
      const int parent = links_[element];
      if (links_[parent] >= 0) links_[element] = links_[parent];
      element = links_[element];
    }
    return element;
  }

  // Whether the two are now in one set. If their properties do not merge, nothing changes.
  bool Union(int a, int b) {
    a = Find(a);
    b = Find(b);
    if (a == b) return true;
    std::optional<Property> merged = Merge(properties_[a], properties_[b]);
    if (!merged) return false;
    if (links_[a] > links_[b]) std::swap(a, b);
    links_[a] += links_[b];
    links_[b] = a;
    properties_[a] = *std::move(merged);
    return true;
  }

  // Of the set that holds `element`.
  int SizeOf(int element) { return -links_[Find(element)]; }
  Property& PropertyOf(int element) { return properties_[Find(element)]; }

 private:
  std::vector<int> links_;  // An element's parent, or for a root minus the size of its set.
  std::vector<Property> properties_;  // Current only at roots.
};

}  // namespace graft
