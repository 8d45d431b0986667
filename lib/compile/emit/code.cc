// Modules, functions, memory and control flow.
#include "compile/emit/code.h"

#include <utility>

#include "compile/plan/schedule.h"
#include "llvm-c/Core.h"

namespace graft::compile {
namespace {

LLVMTypeRef PointerType(const Code& code) {
  return LLVMPointerTypeInContext(LLVMGetModuleContext(code.module()), 0);
}

DataType InMemory(DataType dtype) { return dtype == DataType::kBool ? DataType::kUInt8 : dtype; }

LLVMValueRef Advance(const Pointer& pointer, Val elements) {
  return LLVMBuildGEP2(pointer.code->builder(), pointer.code->TypeOf(InMemory(pointer.dtype)),
                       pointer.ref, &elements.ref, 1, "");
}

void AddAttribute(LLVMValueRef function, LLVMAttributeIndex where, std::string_view name) {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name.data(), name.size());
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  LLVMAddAttributeAtIndex(function, where, LLVMCreateEnumAttribute(context, kind, 0));
}

}  // namespace

Index operator+(const Index& a, const Index& b) {
  if (a.is_constant() || b.is_constant()) {
    return {a.is_constant() ? b.base : a.base, a.offset + b.offset};
  }
  return {a.base + b.base, a.offset + b.offset};
}

Index operator*(const Index& a, int64_t factor) {
  if (a.is_constant() || factor == 0) return a.offset * factor;
  return {factor == 1 ? a.base : a.base * a.base.code->Of(factor), a.offset * factor};
}

Index operator/(const Index& a, int64_t divisor) {
  if (a.is_constant()) return a.offset / divisor;
  if (divisor == 1) return a;
  Code& code = *a.base.code;
  return Val{&code, LLVMBuildUDiv(code.builder(), code.Of(a).ref, code.Of(divisor).ref, ""),
             DataType::kInt64};
}

Index operator%(const Index& a, int64_t divisor) { return a + (a / divisor * -divisor); }

Pointer Pointer::As(DataType other) const { return {code, Address(), other}; }

Pointer Pointer::operator+(const Index& index) const {
  return {code, index.is_constant() ? ref : Advance(*this, index.base), dtype,
          offset + index.offset};
}

LLVMValueRef Pointer::Address() const {
  return offset == 0 ? ref : Advance(*this, code->Of(offset));
}

Val Pointer::Load(int lanes) const {
  const DataType stored = InMemory(dtype);
  LLVMValueRef load = LLVMBuildLoad2(code->builder(), code->TypeOf(stored, lanes), Address(), "");
  LLVMSetAlignment(load, ElementSize(stored));
  return Convert({code, load, stored, lanes}, dtype);
}

void Pointer::Store(Val value) const {
  value = Convert(value, InMemory(dtype));
  LLVMSetAlignment(LLVMBuildStore(code->builder(), value.ref, Address()), ElementSize(value.dtype));
}

Pointer Pointer::LoadPointer(int64_t index) const {
  LLVMValueRef place = code->Of(index).ref;
  LLVMTypeRef type = PointerType(*code);
  LLVMValueRef address = LLVMBuildGEP2(code->builder(), type, Address(), &place, 1, "");
  return {code, LLVMBuildLoad2(code->builder(), type, address, "")};
}

void Pointer::Prefetch() const {
  constexpr std::string_view kName = "llvm.prefetch";
  LLVMTypeRef type = PointerType(*code);
  LLVMValueRef function = LLVMGetIntrinsicDeclaration(
      code->module(), LLVMLookupIntrinsicID(kName.data(), kName.size()), &type, 1);
  const auto flag = [&](int value) { return code->Integer(DataType::kInt32, value).ref; };
  LLVMValueRef operands[] = {Address(), /*write=*/flag(0), /*locality=*/flag(2), /*data=*/flag(1)};
  LLVMBuildCall2(code->builder(), LLVMGlobalGetValueType(function), function, operands, 4, "");
}

Variable::Variable(Val initial) : slot_(initial) {
  slot_.ref = initial.code->StackSlot(LLVMTypeOf(initial.ref));
  set(initial);
}

Val Variable::get() const {
  Val value = slot_;
  value.ref = LLVMBuildLoad2(slot_.code->builder(), LLVMGetAllocatedType(slot_.ref), slot_.ref, "");
  return value;
}

void Variable::set(Val value) const { LLVMBuildStore(slot_.code->builder(), value.ref, slot_.ref); }

Code::Code(const Machine& machine, const std::string& triple, const std::string& data_layout)
    : machine_(machine),
      context_(LLVMContextCreate()),
      module_(LLVMModuleCreateWithNameInContext("graft", context_)),
      builder_(LLVMCreateBuilderInContext(context_)) {
  LLVMSetTarget(module_, triple.c_str());
  LLVMSetDataLayout(module_, data_layout.c_str());
}

Code::~Code() {
  LLVMDisposeBuilder(builder_);
  LLVMDisposeModule(module_);
  LLVMContextDispose(context_);
}

LLVMTypeRef Code::TypeOf(DataType dtype, int lanes) const {
  const int bits = dtype == DataType::kBool ? 1 : 8 * ElementSize(dtype);
  LLVMTypeRef scalar = dtype == DataType::kFloat ? LLVMFloatTypeInContext(context_)
                                                 : LLVMIntTypeInContext(context_, bits);
  return lanes == 1 ? scalar : LLVMVectorType(scalar, lanes);
}

LLVMValueRef Code::Function(const std::string& name, int num_parameters, FunctionBody body) {
  std::vector<LLVMTypeRef> types(num_parameters, PointerType(*this));
  LLVMValueRef function = LLVMAddFunction(
      module_, name.c_str(),
      LLVMFunctionType(TypeOf(DataType::kInt32), types.data(), num_parameters, /*IsVarArg=*/0));
  AddAttribute(function, LLVMAttributeFunctionIndex, "nounwind");
  std::vector<Pointer> parameters;
  for (int i = 0; i < num_parameters; ++i) {
    AddAttribute(function, i + 1, "noalias");
    parameters.push_back({this, LLVMGetParam(function, i)});
  }
  LLVMValueRef outer = std::exchange(function_, function);
  LLVMBasicBlockRef resume = LLVMGetInsertBlock(builder_);
  LLVMPositionBuilderAtEnd(builder_, NewBlock());
  body(parameters);
  LLVMBuildRet(builder_, Integer(DataType::kInt32, 0).ref);
  function_ = outer;
  if (outer != nullptr) LLVMPositionBuilderAtEnd(builder_, resume);
  return function;
}

Val Code::Call(const std::string& name, std::span<const Pointer> arguments, FunctionBody body) {
  LLVMValueRef function = Function(name, static_cast<int>(arguments.size()), body);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMSetUnnamedAddress(function, LLVMGlobalUnnamedAddr);
  std::vector<LLVMValueRef> addresses;
  for (const Pointer& argument : arguments) addresses.push_back(argument.Address());
  return {this,
          LLVMBuildCall2(builder_, LLVMGlobalGetValueType(function), function, addresses.data(),
                         addresses.size(), ""),
          DataType::kInt32};
}

void Code::ReturnIf(Val condition, Val exit_code) {
  LLVMBasicBlockRef leave = NewBlock();
  LLVMBasicBlockRef stay = NewBlock();
  LLVMBuildCondBr(builder_, condition.ref, leave, stay);
  LLVMPositionBuilderAtEnd(builder_, leave);
  LLVMBuildRet(builder_, exit_code.ref);
  LLVMPositionBuilderAtEnd(builder_, stay);
}

Val Code::Float(double number) {
  return {this, LLVMConstReal(TypeOf(DataType::kFloat), number), DataType::kFloat};
}

Val Code::Integer(DataType dtype, int64_t number) {
  return {this, LLVMConstInt(TypeOf(dtype), number, /*SignExtend=*/1), dtype};
}

Val Code::Of(const Index& index) {
  const Val constant = Integer(DataType::kInt64, index.offset);
  if (index.is_constant()) return constant;
  return index.offset == 0 ? index.base : index.base + constant;
}

Pointer Code::Data(std::string_view bytes) {
  LLVMValueRef contents =
      LLVMConstStringInContext2(context_, bytes.data(), bytes.size(), /*DontNullTerminate=*/1);
  LLVMValueRef global = LLVMAddGlobal(module_, LLVMTypeOf(contents), "");
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, 1);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, kBufferAlignment);
  return {this, global};
}

LLVMValueRef Code::StackSlot(LLVMTypeRef type) {
  LLVMBasicBlockRef current = LLVMGetInsertBlock(builder_);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function_);
  LLVMPositionBuilder(builder_, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef slot = LLVMBuildAlloca(builder_, type, "");
  LLVMPositionBuilderAtEnd(builder_, current);
  return slot;
}

Pointer Code::StackArray(DataType dtype, int64_t count) {
  LLVMValueRef slot = StackSlot(LLVMArrayType2(TypeOf(InMemory(dtype)), count));
  LLVMSetAlignment(slot, kBufferAlignment);
  return {this, slot, dtype};
}

LLVMBasicBlockRef Code::NewBlock() {
  return LLVMAppendBasicBlockInContext(context_, function_, "");
}

void Code::If(Val condition, absl::FunctionRef<void()> then, absl::FunctionRef<void()> otherwise) {
  LLVMBasicBlockRef yes = NewBlock();
  LLVMBasicBlockRef no = NewBlock();
  LLVMBasicBlockRef after = NewBlock();
  LLVMBuildCondBr(builder_, condition.ref, yes, no);
  LLVMPositionBuilderAtEnd(builder_, yes);
  then();
  LLVMBuildBr(builder_, after);
  LLVMPositionBuilderAtEnd(builder_, no);
  otherwise();
  LLVMBuildBr(builder_, after);
  LLVMPositionBuilderAtEnd(builder_, after);
}

void Code::While(absl::FunctionRef<Val()> condition, absl::FunctionRef<void()> body) {
  LLVMBasicBlockRef test = NewBlock();
  LLVMBasicBlockRef inside = NewBlock();
  LLVMBasicBlockRef after = NewBlock();
  LLVMBuildBr(builder_, test);
  LLVMPositionBuilderAtEnd(builder_, test);
  LLVMBuildCondBr(builder_, condition().ref, inside, after);
  LLVMPositionBuilderAtEnd(builder_, inside);
  body();
  LLVMBuildBr(builder_, test);
  LLVMPositionBuilderAtEnd(builder_, after);
}

void Code::For(const Index& count, absl::FunctionRef<void(const Index&)> body) {
  if (count.is_constant() && count.offset <= 1) {
    if (count.offset == 1) body(0);
    return;
  }
  const Val end = Of(count);
  const Variable counter(Of(0));
  LLVMBasicBlockRef inside = NewBlock();
  LLVMBuildBr(builder_, inside);
  LLVMPositionBuilderAtEnd(builder_, inside);
  const Val current = counter.get();
  body(current);
  const Val next = {this, LLVMBuildNSWAdd(builder_, current.ref, Of(1).ref, ""), DataType::kInt64};
  counter.set(next);
  LLVMBasicBlockRef after = NewBlock();
  LLVMBuildCondBr(builder_, LLVMBuildICmp(builder_, LLVMIntNE, next.ref, end.ref, ""), inside,
                  after);
  LLVMPositionBuilderAtEnd(builder_, after);
}

}  // namespace graft::compile
