// The builder's data movement: views, assemblies and indexing.
#include <algorithm>
#include <cstdlib>

#include "compile/program/builder.h"

namespace graft::compile {
namespace {

bool IsModest(int64_t number) { return number >= -kMaxElements && number <= kMaxElements; }

// Adds one piece to a kAssemble, unless it has no elements.
void Place(Instruction& assembly, Value piece, const Sizes& strides, int64_t offset) {
  if (piece->count() == 0) return;
  assembly.operands.push_back(piece);
  assembly.layouts.emplace_back(piece->sizes, strides, offset);
}

}  // namespace

Value Builder::View(Value x, const Sizes& sizes, const Layout& layout) {
  if (!RequireSizes(sizes)) return x;
  if (Product(sizes) == 0) return Splat(x->dtype, 0, sizes);
  if (x->opcode == Opcode::kView) {
    if (const auto composed = layout.Then(x->layouts[0])) {
      return View(x->operands[0], sizes, *composed);
    }
  }
  if (sizes == x->sizes && layout.IsIdentity(x->count())) return x;
  return Add({.opcode = Opcode::kView,
              .dtype = x->dtype,
              .sizes = sizes,
              .operands = {x},
              .layouts = {layout}});
}

Value Builder::Reshape(Value x, const Sizes& sizes) {
  Require(RequireSizes(sizes) && Product(sizes) == x->count(), "reshaping changes the size");
  return View(x, sizes, Layout::Dense(x->count()));
}

Value Builder::Broadcast(Value x, const Sizes& sizes) {
  if (!RequireSizes(sizes) ||
      !Require(x->sizes.size() <= sizes.size(), "broadcasting cannot drop an axis")) {
    return x;
  }
  Sizes strides = RowMajorStrides(x->sizes);
  const size_t added = sizes.size() - x->sizes.size();
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (x->sizes[axis] == 1) strides[axis] = 0;
    Require(x->sizes[axis] == 1 || x->sizes[axis] == sizes[added + axis], "sizes do not broadcast");
  }
  strides.insert(strides.begin(), added, 0);
  return View(x, sizes, Layout(sizes, strides));
}

Value Builder::Transpose(Value x, const Axes& permutation) {
  Require(permutation.size() == x->sizes.size(), "a permutation must name every axis");
  if (!RequireAxes(x, permutation)) return x;
  const Sizes dense = RowMajorStrides(x->sizes);
  Sizes sizes;
  Sizes strides;
  for (const int axis : permutation) {
    sizes.push_back(x->sizes[axis]);
    strides.push_back(dense[axis]);
  }
  return View(x, sizes, Layout(sizes, strides));
}

Value Builder::Slice(Value x, const Sizes& starts, const Sizes& sizes, const Sizes& steps) {
  const size_t rank = x->sizes.size();
  Require(starts.size() == rank && sizes.size() == rank && (steps.empty() || steps.size() == rank),
          "a slice must name every axis");
  if (!RequireSizes(sizes)) return x;
  if (Product(sizes) == 0) return Splat(x->dtype, 0, sizes);
  Sizes strides = RowMajorStrides(x->sizes);
  int64_t offset = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t step = steps.empty() || sizes[axis] == 1 ? 1 : steps[axis];
    const int64_t start = starts[axis];
    const bool fits = start >= 0 && start < x->sizes[axis] && step != 0 && IsModest(step) &&
                      sizes[axis] - 1 <= (step < 0 ? -start : x->sizes[axis] - 1 - start) / step;
    if (!Require(fits, "a slice is out of range")) return x;
    offset += start * strides[axis];
    strides[axis] *= step;
  }
  return View(x, sizes, Layout(sizes, strides, offset));
}

Value Builder::Reverse(Value x, const Axes& axes) {
  if (!RequireAxes(x, axes)) return x;
  Sizes starts(x->rank(), 0);
  Sizes steps(x->rank(), 1);
  for (const int axis : axes) {
    starts[axis] = x->sizes[axis] - 1;
    steps[axis] = -1;
  }
  return Slice(x, starts, x->sizes, steps);
}

Value Builder::Pad(Value x, Value scalar, const std::vector<Padding>& padding) {
  Require(padding.size() == x->sizes.size(), "padding must name every axis");
  if (!Require(scalar->count() == 1 && scalar->dtype == x->dtype, "the padding does not fit")) {
    return x;
  }
  // What is left of x after cropping, and where that starts in the result.
  Sizes sizes, skipped, kept, starts;
  for (int axis = 0; axis < x->rank(); ++axis) {
    const auto [low, high, interior] = padding[axis];
    const int64_t size = x->sizes[axis];
    if (!Require(IsModest(low) && IsModest(high) && interior >= 0 &&
                     interior < kMaxElements / std::max<int64_t>(size, 1),
                 "the padding is out of range")) {
      return x;
    }
    const int64_t step = interior + 1;
    sizes.push_back(low + high + size + (std::max<int64_t>(size - 1, 0) * interior));
    skipped.push_back(CeilDiv(std::max<int64_t>(-low, 0), step));
    const int64_t dropped = skipped.back() + CeilDiv(std::max<int64_t>(-high, 0), step);
    kept.push_back(std::max<int64_t>(size - dropped, 0));
    starts.push_back(low + (skipped.back() * step));
  }
  if (!RequireSizes(sizes)) return x;
  const Value inside = Slice(x, skipped, kept);
  if (kept == sizes) return inside;
  scalar = Reshape(scalar, {});
  if (inside->count() == 0) return Broadcast(scalar, sizes);

  Instruction assembly{.opcode = Opcode::kAssemble, .dtype = x->dtype, .sizes = sizes};
  Sizes strides = RowMajorStrides(sizes);
  int64_t offset = 0;
  if (std::ranges::any_of(padding, [](const Padding& axis) { return axis.interior > 0; })) {
    Place(assembly, Broadcast(scalar, sizes), strides, 0);
    for (int axis = 0; axis < x->rank(); ++axis) {
      offset += starts[axis] * strides[axis];
      if (kept[axis] > 1) strides[axis] *= padding[axis].interior + 1;
    }
  } else {
    // Peel the two borders off each axis in turn.
    for (int axis = 0; axis < x->rank(); ++axis) {
      Sizes border = sizes;
      border[axis] = starts[axis];
      Place(assembly, Broadcast(scalar, border), strides, offset);
      offset += starts[axis] * strides[axis];
      border[axis] = sizes[axis] - starts[axis] - kept[axis];
      Place(assembly, Broadcast(scalar, border), strides, offset + (kept[axis] * strides[axis]));
      sizes[axis] = kept[axis];
    }
  }
  Place(assembly, inside, strides, offset);
  return Add(std::move(assembly));
}

Value Builder::Concat(const Values& parts, int axis) {
  Require(!parts.empty(), "there is nothing to concatenate");
  if (parts.empty() || !RequireAxes(parts[0], {axis})) return Splat(DataType::kFloat, 0);
  Instruction assembly{.opcode = Opcode::kAssemble, .dtype = parts[0]->dtype};
  Sizes& sizes = assembly.sizes = parts[0]->sizes;
  int64_t total = 0;
  for (const Value part : parts) {
    if (part->rank() > axis) total += sizes[axis] = part->sizes[axis];
    Require(part->sizes == sizes && part->dtype == assembly.dtype, "the parts do not fit");
  }
  sizes[axis] = total;
  if (!RequireSizes(sizes)) return parts[0];
  const Sizes strides = RowMajorStrides(sizes);
  int64_t offset = 0;
  for (const Value part : parts) {
    Place(assembly, part, strides, offset);
    offset += part->sizes[axis] * strides[axis];
  }
  return assembly.operands.size() == 1 ? assembly.operands[0] : Add(std::move(assembly));
}

bool Builder::RequireWindow(const Window& window, int rank) {
  Require(std::ssize(window) == rank, "a window must name every axis");
  for (const WindowAxis& axis : window) {
    Require(axis.size > 0 && axis.stride > 0 && axis.dilation > 0 && IsModest(axis.stride) &&
                axis.dilation <= kMaxElements / axis.size && IsModest(axis.pad_low) &&
                IsModest(axis.pad_high),
            "a window is out of range");
  }
  return status_.ok();
}

Value Builder::Windows(Value x, Value scalar, const Window& window) {
  if (!RequireWindow(window, x->rank())) return x;
  Sizes sizes;
  std::vector<Padding> padding;
  for (int i = 0; i < x->rank(); ++i) {
    const WindowAxis& axis = window[i];
    sizes.push_back(axis.Places(x->sizes[i]));
    const int64_t reach = ((sizes[i] - 1) * axis.stride) + ((axis.size - 1) * axis.dilation) + 1;
    padding.push_back({axis.pad_low, std::max<int64_t>(reach - axis.pad_low - x->sizes[i], 0)});
  }
  for (const WindowAxis& axis : window) sizes.push_back(axis.size);
  if (!RequireSizes(sizes) || Product(sizes) == 0) return Splat(x->dtype, 0, sizes);
  const Value padded = Pad(x, scalar, padding);
  if (!status_.ok()) return x;
  const Sizes dense = RowMajorStrides(padded->sizes);
  Sizes strides(sizes.size());
  for (int i = 0; i < x->rank(); ++i) {
    const int tap = x->rank() + i;
    if (sizes[i] > 1) strides[i] = dense[i] * window[i].stride;
    if (sizes[tap] > 1) strides[tap] = dense[i] * window[i].dilation;
  }
  return View(padded, sizes, Layout(sizes, strides));
}

Sizes Builder::GatheredSizes(Value x, Value indices, int axis) {
  Require(indices->dtype == DataType::kInt32 || indices->dtype == DataType::kInt64,
          "indices must be int32 or int64");
  if (!RequireAxes(x, {axis})) return {};
  Sizes sizes = x->sizes;
  sizes.insert(sizes.erase(sizes.begin() + axis), indices->sizes.begin(), indices->sizes.end());
  return sizes;
}

Value Builder::Gather(Value x, Value indices, int axis) {
  return Add({.opcode = Opcode::kGather,
              .dtype = x->dtype,
              .sizes = GatheredSizes(x, indices, axis),
              .operands = {x, indices},
              .index = axis});
}

Value Builder::Scatter(Value x, Value indices, Value updates, int axis,
                       std::optional<Opcode> combiner) {
  Require(updates->sizes == GatheredSizes(x, indices, axis) && updates->dtype == x->dtype,
          "the updates do not fit");
  if (updates->count() == 0) return x;
  if (x->count() == 0) Check(Splat(DataType::kBool, 0));
  return Add({.opcode = Opcode::kScatter,
              .dtype = x->dtype,
              .sizes = x->sizes,
              .operands = {x, indices, updates},
              .combiner = combiner,
              .index = axis});
}

}  // namespace graft::compile
