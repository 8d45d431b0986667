// A whole model: its top-level graph and its library of functions.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graft/ir/function.h"
#include "graft/ir/graph.h"
#include "graft/ir/op_signature.h"

namespace graft {

// The GraphDef version of TensorFlow 2.19, whose ops graft knows.
inline constexpr int kGraphVersion = 2129;

// What a GraphDef says besides its nodes and functions.
struct ModuleInfo {
  struct Gradient {
    std::string function;
    std::string gradient;
  };

  int producer_version = kGraphVersion;
  int min_consumer_version = 0;
  std::vector<int> bad_consumer_versions;
  std::vector<Gradient> gradients;
  // Encoded fields of the GraphDef and of its library that graft carries but does not read.
  std::string extra_fields;
  std::string extra_library_fields;
};

// Owns its graphs, functions and operations. All keep their addresses until it is destroyed, also
// when it is moved and when they are removed; nothing is freed before then.
//
// Modules share no mutable state, so each thread may edit its own, and a const module may be read
// from several.
class Module {
 public:
  explicit Module(OpRegistry custom_ops = {});
  Module(Module&& other) noexcept;
  Module& operator=(Module&& other) noexcept;
  ~Module();

  Graph& main();
  const Graph& main() const;
  ModuleInfo& info();
  const ModuleInfo& info() const;
  const OpRegistry& custom_ops() const;

  // Changes with every edit of the library or of a graph in the module.
  uint64_t edit_count() const;

  // Operations. These fail on a missing, mistyped or disallowed attribute. Equal requests share
  // one Operation, unless it holds a tensor.

  absl::StatusOr<const Operation*> MakeOperation(Op builtin, AttrList attrs);
  // Looks in the library, then among the custom ops, then the built-in ones; else NotFound.
  absl::StatusOr<const Operation*> MakeOperation(std::string_view op_name, AttrList attrs);
  // The same op with other attributes.
  absl::StatusOr<const Operation*> MakeOperation(const Operation& like, AttrList attrs);
  // The counts are within kMaxInputs and kMaxOutputs.
  const Operation& MakeUnknownOperation(std::string_view op_name, AttrList attrs, int num_inputs,
                                        int num_outputs);
  // An _Arg or a _Retval with no further attributes. `index` is not negative.
  const Operation& MakeBoundaryOperation(Op op, DataType type, int index);
  // The signature that MakeOperation() would use, or null.
  const OpSignature* FindSignature(std::string_view op_name) const;

  // The library.

  std::span<const Function* const> functions() const;  // In the order they were added.
  const Function* FindFunction(std::string_view name) const;
  // The body that a reference means. Fails if the function is missing or malformed.
  absl::StatusOr<const Graph*> Body(const FunctionRef& function) const;
  // A body to edit in place, for all its callers; its arguments and results must stay as they are.
  // Fails for a polymorphic function: copy its Body() and add that instead.
  absl::StatusOr<Graph*> MutableBody(std::string_view function_name);

  // A graph to fill and then pass to AddFunction(). A copy has the same names but other ids.
  std::unique_ptr<Graph> NewGraph();
  std::unique_ptr<Graph> CopyGraph(const Graph& original);
  // The signature follows from the body's _Arg and _Retval nodes. A name that is taken, by an op
  // too, gains a suffix.
  absl::StatusOr<const Function*> AddFunction(std::string_view name, std::unique_ptr<Graph> body,
                                              AttrList attrs = {});
  // For loaders. Fails if the name is taken by a function.
  absl::StatusOr<const Function*> AddFunction(OpSignature signature, AttrList attrs,
                                              std::unique_ptr<const FunctionSource> source);
  // Also drops the gradient entries that mention them. Linear in the library.
  void RemoveFunctionsIf(absl::FunctionRef<bool(const Function&)> should_remove);

  // Holds `owner`, such as a mapped file that nodes refer to, until the module is destroyed.
  void KeepAlive(std::shared_ptr<const void> owner);

 private:
  const Function* Register(std::unique_ptr<Function> function);

  std::unique_ptr<ModuleState> state_;
};

}  // namespace graft
