// A thin layer for writing LLVM IR as if it were the code itself: typed values with operators,
// pointers, variables, loops and ifs. Kernels know LLVM only through it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compile/program/machine.h"
#include "graft/ir/data_type.h"
#include "llvm-c/Types.h"

namespace graft::compile {

class Code;

// A scalar, or a vector of any length, that the generated code computes.
struct Val {
  Code* code = nullptr;
  LLVMValueRef ref = nullptr;
  DataType dtype = DataType::kUnknown;
  int lanes = 1;

  bool is_float() const { return dtype == DataType::kFloat; }
  Val Like(double number) const;  // A constant of the same type and length.
};

// Operands agree in type and length. Integer division needs a divisor that cannot trap.
Val operator+(Val a, Val b);
Val operator-(Val a, Val b);
Val operator*(Val a, Val b);
Val operator/(Val a, Val b);
Val operator%(Val a, Val b);
Val operator&(Val a, Val b);
Val operator|(Val a, Val b);
Val operator^(Val a, Val b);
Val operator<<(Val a, Val b);
Val operator>>(Val a, Val b);
Val operator-(Val a);
Val operator~(Val a);
Val Equal(Val a, Val b);
Val Less(Val a, Val b);
Val LessEqual(Val a, Val b);
Val IsNan(Val a);
bool IsNumber(Val a);  // Whether it is a constant, and no NaN.
Val Abs(Val a);
Val Select(Val condition, Val if_true, Val if_false);
Val MulAdd(Val a, Val b, Val c);  // a * b + c, rounded once where the machine can.
Val Convert(Val a, DataType dtype);
Val Bitcast(Val a, DataType dtype);
// An LLVM intrinsic, such as "llvm.sqrt", whose operands and result have one type.
Val Intrinsic(std::string_view name, std::initializer_list<Val> operands);
// A libm function on scalar floats.
Val CallLibrary(const char* name, std::span<const Val> operands);

Val Splat(Val scalar, int lanes);
Val Lanes(Val vector, int first, int count);
Val FromLanes(int count, absl::FunctionRef<Val(int lane)> make_scalar);

// An int64 as a part known at run time, if any, plus a constant. Keeping the constant apart lets it
// become part of an instruction's address, and makes equal addresses look equal.
struct Index {
  Val base;
  int64_t offset = 0;

  Index() = default;
  Index(int64_t constant) : offset(constant) {}                                  // NOLINT: implicit
  Index(Val varying, int64_t constant = 0) : base(varying), offset(constant) {}  // NOLINT: implicit
  bool is_constant() const { return base.ref == nullptr; }
};
Index operator+(const Index& a, const Index& b);
Index operator*(const Index& a, int64_t factor);
// Of an index that is not negative.
Index operator/(const Index& a, int64_t divisor);
Index operator%(const Index& a, int64_t divisor);

// The address of an element. A bool takes a byte.
struct Pointer {
  Code* code = nullptr;
  LLVMValueRef ref = nullptr;
  DataType dtype = DataType::kUInt8;
  int64_t offset = 0;

  Pointer As(DataType other) const;
  Pointer operator+(const Index& index) const;
  Val Load(int lanes = 1) const;
  void Store(Val value) const;
  Pointer LoadPointer(int64_t index) const;  // From the array of pointers that starts here.
  void Prefetch() const;                     // Of any address.
  LLVMValueRef Address() const;
};

// A value that changes in loops and ifs. It ends up in a register.
class Variable {
 public:
  explicit Variable(Val initial);
  Val get() const;
  void set(Val value) const;

 private:
  Val slot_;
};

// One LLVM module, and the place in it where code is being added.
class Code {
 public:
  Code(const Machine& machine, const std::string& triple, const std::string& data_layout);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code();

  const Machine& machine() const { return machine_; }
  LLVMModuleRef module() const { return module_; }
  LLVMBuilderRef builder() const { return builder_; }
  LLVMTypeRef TypeOf(DataType dtype, int lanes = 1) const;

  // Defines an int32 function of pointers to memory that does not overlap. It returns 0 unless
  // `body` returns earlier.
  using FunctionBody = absl::FunctionRef<void(std::span<const Pointer> parameters)>;
  LLVMValueRef Function(const std::string& name, int num_parameters, FunctionBody body);
  // Defines such a function that is not exported, and calls it here.
  Val Call(const std::string& name, std::span<const Pointer> arguments, FunctionBody body);
  void ReturnIf(Val condition, Val exit_code);

  Val Float(double number);
  Val Integer(DataType dtype, int64_t number);
  Val Of(const Index& index);
  Pointer Data(std::string_view bytes);  // Read-only, aligned as a buffer.
  Pointer StackArray(DataType dtype, int64_t count);
  LLVMValueRef StackSlot(LLVMTypeRef type);

  void If(
      Val condition, absl::FunctionRef<void()> then, absl::FunctionRef<void()> otherwise = [] {});
  void While(absl::FunctionRef<Val()> condition, absl::FunctionRef<void()> body);
  // From 0 up to `count`, which must be positive unless it is constant.
  void For(const Index& count, absl::FunctionRef<void(const Index&)> body);

 private:
  LLVMBasicBlockRef NewBlock();

  Machine machine_;
  LLVMContextRef context_;
  LLVMModuleRef module_;
  LLVMBuilderRef builder_;
  LLVMValueRef function_ = nullptr;
};

}  // namespace graft::compile
