#include "compile/emit/kernel.h"

#include <algorithm>

#include "compile/emit/arithmetic.h"

namespace graft::compile {
namespace {

void ForRemainingAxes(Code& code, const Sizes& sizes, const Point& outer,
                      absl::FunctionRef<void(Point)> body) {
  if (outer.size() == sizes.size()) return body(outer);
  code.For(sizes[outer.size()], [&](const Index& index) {
    Point point = outer;
    point.push_back(index);
    ForRemainingAxes(code, sizes, point, body);
  });
}

Index OffsetAlong(const Layout& axis, Index index) {
  Index offset;
  for (size_t i = axis.digits().size(); i-- > 0;) {
    const auto [size, stride] = axis.digits()[i];
    if (i == 0) return offset + (index * stride);
    offset = offset + (index % size * stride);
    index = index / size;
  }
  return offset;
}

}  // namespace

void ForEachPoint(Code& code, const Sizes& sizes, absl::FunctionRef<void(Point)> body) {
  ForRemainingAxes(code, sizes, {}, body);
}

void ForEachPiece(Code& code, int64_t count, int size, PieceBody body, Val backwards) {
  const int64_t whole = count / size;
  code.For(whole, [&](Index piece) {
    if (backwards.ref != nullptr && whole > 1) {
      piece = Select(backwards, code.Of(whole - 1), code.Of(0)) +
              (Select(backwards, code.Of(-1), code.Of(1)) * code.Of(piece));
    }
    body(piece * size, size);
  });
  if (const int rest = static_cast<int>(count % size); rest > 0) body(count - rest, rest);
}

Index PieceSize(Code& code, int64_t count, int64_t size, const Index& piece) {
  if (count % size == 0) return size;
  return Select(Less(code.Of(piece), code.Of(count / size)), code.Of(size), code.Of(count % size));
}

EvenPieces::EvenPieces(int64_t count, int max_size)
    : count_(CeilDiv(count, max_size)),
      size_(static_cast<int>(count / count_)),
      num_longer_(count % count_) {}

void EvenPieces::Visit(Code& code, const Index& piece, PieceBody body) const {
  if (num_longer_ == 0) return body(piece * size_, size_);
  code.If(
      Less(code.Of(piece), code.Of(num_longer_)), [&] { body(piece * (size_ + 1), size_ + 1); },
      [&] { body((piece * size_) + num_longer_, size_); });
}

Strided::Strided(const Pointer& buffer, const Layout& layout, const Sizes& sizes)
    : buffer_(buffer), offset_(layout.offset()), axes_(*layout.Split(sizes)) {}

Index Strided::Offset(const Point& point) const {
  Index offset = offset_;
  for (size_t i = 0; i < axes_.size(); ++i) offset = offset + OffsetAlong(axes_[i], point[i]);
  return offset;
}

Val Strided::Load(const Point& point, int along, int lanes) const {
  if (axes_[along].digits().size() > 1 &&
      axes_[along].innermost().size % buffer_.code->machine().lanes != 0) {
    return FromLanes(lanes, [&](int lane) {
      Point element = point;
      element[along] = point[along] + lane;
      return At(element).Load();
    });
  }
  const Pointer first = At(point);
  const int64_t stride = axes_[along].innermost().stride;
  if (stride == 1) return first.Load(lanes);
  if (stride == 0) return Splat(first.Load(), lanes);
  return FromLanes(lanes, [&](int lane) { return (first + (lane * stride)).Load(); });
}

void Strided::Store(const Point& point, int along, Val value) const {
  const Pointer first = At(point);
  const int64_t stride = axes_[along].innermost().stride;
  if (stride == 1) return first.Store(value);
  for (int lane = 0; lane < value.lanes; ++lane) {
    (first + (lane * stride)).Store(Lanes(value, lane, 1));
  }
}

Pointer Kernel::BufferOf(const Access& access) const {
  const auto found = std::ranges::find(origins, access.buffer, &Origin::buffer);
  return pointers[found - origins.begin()].As(access.dtype) + -found->offset;
}

Val ElementOf(Code& code, Value constant, int64_t offset) {
  const Tensor& tensor = constant->tensor;
  if (tensor.dtype() == DataType::kFloat) {
    return Bitcast(code.Integer(DataType::kInt32, tensor.Get<int32_t>(offset)), DataType::kFloat);
  }
  return code.Integer(tensor.dtype(), tensor.GetInteger(offset));
}

FormulaCode::FormulaCode(const Kernel& kernel, const Formula& formula, const Sizes& sizes)
    : code_(kernel.code), formula_(formula), reads_(formula.size()) {
  for (size_t i = 0; i < formula.size(); ++i) {
    const Term& term = formula[i];
    if (!term.is_strided()) continue;
    const Pointer buffer = term.opcode == Opcode::kView ? kernel.BufferOf(term.access) : Pointer();
    reads_[i] = Strided(buffer, term.access.layout, sizes);
  }
}

std::vector<Val> FormulaCode::Evaluate(const Point& point, int along, int lanes, Val result) const {
  std::vector<Val> values;
  values.reserve(formula_.size());
  for (const Term& term : formula_) {
    const Strided& read = reads_[values.size()];
    if (term.opcode == Opcode::kResult) {
      values.push_back(result);
    } else if (term.opcode == Opcode::kConstant) {
      values.push_back(Splat(ElementOf(code_, term.constant, term.access.layout.offset()), lanes));
    } else if (term.opcode == Opcode::kView) {
      values.push_back(read.Load(point, along, lanes));
    } else if (term.opcode == Opcode::kIota) {
      const int64_t stride = read.axis(along).innermost().stride;
      values.push_back(
          Splat(Convert(code_.Of(read.Offset(point)), term.dtype), lanes) +
          FromLanes(lanes, [&](int lane) { return code_.Integer(term.dtype, lane * stride); }));
    } else {
      absl::InlinedVector<Val, 3> operands;
      for (const int operand : term.operands) operands.push_back(values[operand]);
      values.push_back(Compute(term.opcode, term.dtype, operands));
    }
  }
  return values;
}

int FormulaCode::CountScattered(int along) const {
  int count = 0;
  for (size_t i = 0; i < formula_.size(); ++i) {
    if (formula_[i].opcode != Opcode::kView) continue;
    const int64_t stride = reads_[i].axis(along).innermost().stride;
    count += stride != 0 && stride != 1;
  }
  return count;
}

int FormulaCode::code_size() const {
  int size = 0;
  for (const Term& term : formula_) size += CodeSize(term.opcode);
  return size;
}

Epilogue::Epilogue(const Kernel& kernel, const Sizes& sizes)
    : formula_(kernel, kernel.step.output, sizes),
      destination_(kernel.BufferOf(kernel.step.destination), kernel.step.destination.layout,
                   sizes) {}

void Epilogue::Write(const Point& point, int along, int lanes, Val result) const {
  destination_.Store(point, along, formula_.Evaluate(point, along, lanes, result).back());
}

void EmitMap(const Kernel& kernel) {
  constexpr int kVectorsPerTurn = 2;
  Sizes sizes = *LoopsOf(kernel.step);
  if (sizes.empty()) sizes.push_back(1);
  const Epilogue epilogue(kernel, sizes);
  const int64_t length = sizes.back();
  sizes.pop_back();
  ForEachPoint(kernel.code, sizes, [&](Point point) {
    point.emplace_back();
    ForEachPiece(kernel.code, length, kVectorsPerTurn * kernel.lanes(),
                 [&](const Index& first, int lanes) {
                   point.back() = first;
                   epilogue.Write(point, static_cast<int>(sizes.size()), lanes);
                 });
  });
}

}  // namespace graft::compile
