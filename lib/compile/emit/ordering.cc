// Kernels that depend on the order of elements: running totals and ranking.
#include "compile/emit/arithmetic.h"
#include "compile/emit/kernel.h"

namespace graft::compile {
namespace {

// Keeps the indices of the best k of a row in a heap whose root is the worst of them, then sorts
// the heap. O(n log k), with no memory but the result.
class Ranker {
 public:
  Ranker(Code& code, const Pointer& values, const Pointer& heap)
      : code_(code), values_(values), heap_(heap) {}

  void Emit(int64_t n, int64_t k) const {
    code_.For(k, [&](const Index& i) {
      const Val place = code_.Of((i * -1) + (k - 1));
      Sink(place, place, code_.Of(k));
    });
    code_.For(n - k, [&](const Index& i) {
      const Val candidate = code_.Of(i + k);
      code_.If(IsWorse(Item(code_.Of(0)), candidate),
               [&] { Sink(candidate, code_.Of(0), code_.Of(k)); });
    });
    code_.For(k - 1, [&](const Index& i) {
      const Val last = code_.Of((i * -1) + (k - 1));
      const Val item = Item(last);
      Put(last, Item(code_.Of(0)));
      Sink(item, code_.Of(0), last);
    });
  }

 private:
  Val Item(Val place) const { return Convert((heap_ + place).Load(), DataType::kInt64); }
  void Put(Val place, Val item) const { (heap_ + place).Store(Convert(item, DataType::kInt32)); }

  // A NaN ranks above every number.
  Val IsWorse(Val a, Val b) const {
    const Val x = (values_ + a).Load();
    const Val y = (values_ + b).Load();
    const auto is_below = [](Val p, Val q) { return Less(p, q) | (IsNan(q) & ~IsNan(p)); };
    return is_below(x, y) | (~is_below(y, x) & Less(b, a));
  }

  // Puts `item` at `start` or below it, in a heap of `size`.
  void Sink(Val item, Val start, Val size) const {
    const Variable hole(start);
    const Variable child(start);
    const Val one = code_.Of(1);
    const auto has_worse_child = [&] {
      const Variable found(code_.Integer(DataType::kBool, 0));
      const Val left = hole.get() + hole.get() + one;
      code_.If(Less(left, size), [&] {
        const Val right = Select(Less(left + one, size), left + one, left);
        child.set(Select(IsWorse(Item(right), Item(left)), right, left));
        found.set(IsWorse(Item(child.get()), item));
      });
      return found.get();
    };
    code_.While(has_worse_child, [&] {
      Put(hole.get(), Item(child.get()));
      hole.set(child.get());
    });
    Put(hole.get(), item);
  }

  Code& code_;
  Pointer values_;
  Pointer heap_;
};

}  // namespace

void EmitScan(const Kernel& kernel) {
  Code& code = kernel.code;
  const Value scan = kernel.step.instruction;
  const int64_t length = scan->sizes[scan->index];
  const int64_t inner = RowMajorStrides(scan->sizes)[scan->index];
  const Pointer result = kernel.BufferOf(kernel.step.destination);
  code.For(scan->count() / length / inner, [&](const Index& outer) {
    ForEachPiece(code, inner, kernel.lanes(), [&](const Index& first, int lanes) {
      const Variable total(Splat(ElementOf(code, scan->operands[1]), lanes));
      code.For(length, [&](const Index& i) {
        const Index offset = (((outer * length) + i) * inner) + first;
        total.set(Combine(*scan->combiner, total.get(), (kernel.Operand(0) + offset).Load(lanes)));
        (result + offset).Store(total.get());
      });
    });
  });
}

void EmitTopK(const Kernel& kernel) {
  const Value top = kernel.step.instruction;
  const int64_t n = top->operands[0]->sizes.back();
  const int64_t k = top->sizes.back();
  const Pointer result = kernel.BufferOf(kernel.step.destination);
  kernel.code.For(top->count() / k, [&](const Index& row) {
    Ranker(kernel.code, kernel.Operand(0) + (row * n), result + (row * k)).Emit(n, k);
  });
}

}  // namespace graft::compile
