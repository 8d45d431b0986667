// A shape as a file or a user declares it. What inference derives is a Shape.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graft {

// A size, -1 for an unknown one, or a name: unknown sizes of one name are equal.
struct DimSpec {
  DimSpec() = default;
  DimSpec(int known) : size(known) {}
  DimSpec(int64_t known, std::string label = {}) : size(known), name(std::move(label)) {}
  DimSpec(const char* label) : name(label) {}

  bool operator==(const DimSpec&) const = default;

  int64_t size = -1;
  std::string name;
};

// ShapeSpec{"batch", 224, 224, 3}. An empty ShapeSpec{} has unknown rank; see Scalar().
class ShapeSpec {
 public:
  ShapeSpec() = default;
  ShapeSpec(std::initializer_list<DimSpec> dims) : dims_(dims), has_rank_(true) {}
  explicit ShapeSpec(std::vector<DimSpec> dims) : dims_(std::move(dims)), has_rank_(true) {}
  static ShapeSpec Of(std::span<const int64_t> sizes) {
    return ShapeSpec(std::vector<DimSpec>(sizes.begin(), sizes.end()));
  }
  static ShapeSpec Scalar() { return ShapeSpec(std::vector<DimSpec>()); }

  bool has_rank() const { return has_rank_; }
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  std::span<const DimSpec> dims() const { return dims_; }
  bool is_static() const;  // The rank and every size are known.

  bool operator==(const ShapeSpec&) const = default;

 private:
  std::vector<DimSpec> dims_;
  bool has_rank_ = false;
};

// "[batch, ?, 3]", or "[*]" for an unknown rank.
std::string ToString(const ShapeSpec& shape);

}  // namespace graft
