// Operations on values.
#include "compile/emit/code.h"
#include "llvm-c/Core.h"

namespace graft::compile {
namespace {

Val With(Val like, LLVMValueRef ref) { return {like.code, ref, like.dtype, like.lanes}; }

template <typename T>
T ByType(Val a, T for_floats, T for_signed, T for_unsigned) {
  if (a.is_float()) return for_floats;
  return IsSignedInteger(a.dtype) ? for_signed : for_unsigned;
}

Val Operate(LLVMOpcode opcode, Val a, Val b) {
  return With(a, LLVMBuildBinOp(a.code->builder(), opcode, a.ref, b.ref, ""));
}

Val Compare(LLVMRealPredicate for_floats, LLVMIntPredicate for_signed,
            LLVMIntPredicate for_unsigned, Val a, Val b) {
  LLVMBuilderRef builder = a.code->builder();
  LLVMValueRef result =
      a.is_float() ? LLVMBuildFCmp(builder, for_floats, a.ref, b.ref, "")
                   : LLVMBuildICmp(builder, IsSignedInteger(a.dtype) ? for_signed : for_unsigned,
                                   a.ref, b.ref, "");
  return {a.code, result, DataType::kBool, a.lanes};
}

LLVMValueRef CallIntrinsic(Code& code, std::string_view name, std::vector<LLVMTypeRef> types,
                           std::vector<LLVMValueRef> operands) {
  LLVMValueRef function = LLVMGetIntrinsicDeclaration(
      code.module(), LLVMLookupIntrinsicID(name.data(), name.size()), types.data(), types.size());
  return LLVMBuildCall2(code.builder(), LLVMGlobalGetValueType(function), function, operands.data(),
                        operands.size(), "");
}

LLVMValueRef LaneNumber(Code& code, int lane) { return code.Integer(DataType::kInt32, lane).ref; }

Val Shuffle(Val vector, int first, int step, int count) {
  std::vector<LLVMValueRef> mask(count);
  for (int i = 0; i < count; ++i) mask[i] = LaneNumber(*vector.code, first + (i * step));
  return {vector.code,
          LLVMBuildShuffleVector(vector.code->builder(), vector.ref,
                                 LLVMGetPoison(LLVMTypeOf(vector.ref)),
                                 LLVMConstVector(mask.data(), count), ""),
          vector.dtype, count};
}

}  // namespace

Val Val::Like(double number) const {
  return Splat(
      is_float() ? code->Float(number) : code->Integer(dtype, static_cast<int64_t>(number)), lanes);
}

Val operator+(Val a, Val b) { return Operate(a.is_float() ? LLVMFAdd : LLVMAdd, a, b); }
Val operator-(Val a, Val b) { return Operate(a.is_float() ? LLVMFSub : LLVMSub, a, b); }
Val operator*(Val a, Val b) { return Operate(a.is_float() ? LLVMFMul : LLVMMul, a, b); }
Val operator/(Val a, Val b) { return Operate(ByType(a, LLVMFDiv, LLVMSDiv, LLVMUDiv), a, b); }
Val operator%(Val a, Val b) { return Operate(ByType(a, LLVMFRem, LLVMSRem, LLVMURem), a, b); }
Val operator&(Val a, Val b) { return Operate(LLVMAnd, a, b); }
Val operator|(Val a, Val b) { return Operate(LLVMOr, a, b); }
Val operator^(Val a, Val b) { return Operate(LLVMXor, a, b); }
Val operator<<(Val a, Val b) { return Operate(LLVMShl, a, b); }
Val operator>>(Val a, Val b) {
  return Operate(IsSignedInteger(a.dtype) ? LLVMAShr : LLVMLShr, a, b);
}
Val operator-(Val a) {
  return With(a, (a.is_float() ? LLVMBuildFNeg : LLVMBuildNeg)(a.code->builder(), a.ref, ""));
}
Val operator~(Val a) { return With(a, LLVMBuildNot(a.code->builder(), a.ref, "")); }

Val Equal(Val a, Val b) { return Compare(LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ, a, b); }
Val Less(Val a, Val b) { return Compare(LLVMRealOLT, LLVMIntSLT, LLVMIntULT, a, b); }
Val LessEqual(Val a, Val b) { return Compare(LLVMRealOLE, LLVMIntSLE, LLVMIntULE, a, b); }
Val IsNan(Val a) { return Compare(LLVMRealUNO, LLVMIntNE, LLVMIntNE, a, a); }

bool IsNumber(Val a) { return LLVMIsConstant(a.ref) != 0 && LLVMIsNull(IsNan(a).ref) != 0; }

Val Abs(Val a) {
  return a.is_float() ? Intrinsic("llvm.fabs", {a}) : Select(Less(a, a.Like(0)), -a, a);
}

Val Select(Val condition, Val if_true, Val if_false) {
  return With(if_true, LLVMBuildSelect(condition.code->builder(), condition.ref, if_true.ref,
                                       if_false.ref, ""));
}

Val MulAdd(Val a, Val b, Val c) {
  return a.is_float() ? Intrinsic("llvm.fmuladd", {a, b, c}) : (a * b) + c;
}

Val Convert(Val a, DataType dtype) {
  if (a.dtype == dtype) return a;
  if (dtype == DataType::kBool) return ~Equal(a, a.Like(0));
  Code& code = *a.code;
  LLVMTypeRef type = code.TypeOf(dtype, a.lanes);
  const bool is_signed = IsSignedInteger(a.dtype);
  LLVMValueRef result = nullptr;
  if (a.is_float()) {
    result = CallIntrinsic(code, IsSignedInteger(dtype) ? "llvm.fptosi.sat" : "llvm.fptoui.sat",
                           {type, LLVMTypeOf(a.ref)}, {a.ref});
  } else if (dtype == DataType::kFloat) {
    result = LLVMBuildCast(code.builder(), is_signed ? LLVMSIToFP : LLVMUIToFP, a.ref, type, "");
  } else {
    result = LLVMBuildIntCast2(code.builder(), a.ref, type, is_signed, "");
  }
  return {&code, result, dtype, a.lanes};
}

Val Bitcast(Val a, DataType dtype) {
  return {a.code, LLVMBuildBitCast(a.code->builder(), a.ref, a.code->TypeOf(dtype, a.lanes), ""),
          dtype, a.lanes};
}

Val Intrinsic(std::string_view name, std::initializer_list<Val> operands) {
  std::vector<LLVMValueRef> refs;
  for (const Val& operand : operands) refs.push_back(operand.ref);
  const Val first = *operands.begin();
  return With(first, CallIntrinsic(*first.code, name, {LLVMTypeOf(first.ref)}, refs));
}

Val CallLibrary(const char* name, std::span<const Val> operands) {
  Code& code = *operands[0].code;
  std::vector<LLVMValueRef> refs;
  for (const Val& operand : operands) refs.push_back(operand.ref);
  std::vector<LLVMTypeRef> types(refs.size(), code.TypeOf(DataType::kFloat));
  LLVMTypeRef type = LLVMFunctionType(types[0], types.data(), types.size(), /*IsVarArg=*/0);
  LLVMValueRef function = LLVMGetNamedFunction(code.module(), name);
  if (function == nullptr) function = LLVMAddFunction(code.module(), name, type);
  return With(operands[0],
              LLVMBuildCall2(code.builder(), type, function, refs.data(), refs.size(), ""));
}

Val Splat(Val scalar, int lanes) {
  if (lanes == 1) return scalar;
  Code& code = *scalar.code;
  LLVMValueRef first =
      LLVMBuildInsertElement(code.builder(), LLVMGetPoison(code.TypeOf(scalar.dtype, lanes)),
                             scalar.ref, LaneNumber(code, 0), "");
  return Shuffle({&code, first, scalar.dtype, lanes}, 0, 0, lanes);
}

Val Lanes(Val vector, int first, int count) {
  if (count == vector.lanes) return vector;
  if (count > 1) return Shuffle(vector, first, 1, count);
  Code& code = *vector.code;
  return {&code, LLVMBuildExtractElement(code.builder(), vector.ref, LaneNumber(code, first), ""),
          vector.dtype};
}

Val FromLanes(int count, absl::FunctionRef<Val(int lane)> make_scalar) {
  Val vector = Splat(make_scalar(0), count);
  Code& code = *vector.code;
  for (int lane = 1; lane < count; ++lane) {
    vector.ref = LLVMBuildInsertElement(code.builder(), vector.ref, make_scalar(lane).ref,
                                        LaneNumber(code, lane), "");
  }
  return vector;
}

}  // namespace graft::compile
