// A function of a module's library.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"

namespace graft {

// Supplies the bodies of a function that was loaded, so that the IR knows no file format.
class FunctionSource {
 public:
  virtual ~FunctionSource() = default;

  // Fills the empty `body`. `attrs` has a value for each attribute that the signature declares.
  // Runs under the module's lock, so it must not ask for another function's body.
  virtual absl::Status Instantiate(const AttrList& attrs, Graph& body) const = 0;
  // Every name that the body uses as an op or in a function attribute, without instantiating it.
  virtual absl::StatusOr<std::vector<std::string>> MentionedNames() const = 0;
  // The FunctionDef as it was loaded.
  virtual std::string_view encoding() const = 0;
};

// Owned by a Module. Its body is a Graph with an _Arg node for each argument and a _Retval node
// for each result. Const members may be called from several threads.
class Function {
 public:
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();

  std::string_view name() const { return signature_.name; }
  const OpSignature& signature() const { return signature_; }
  // The function's own attributes, such as `_noinline`.
  const AttrList& attrs() const { return attrs_; }
  // Whether it declares attributes, and so has a body for each set of their values.
  bool is_polymorphic() const { return !signature_.attrs.empty(); }

  // The body for a caller's attributes; undeclared ones are ignored. It is built and verified on
  // first use, and equal values give the same graph.
  absl::StatusOr<const Graph*> Body(const AttrList& caller_attrs = {}) const;

  // The body of a function that is not polymorphic, if it has been built already; otherwise null.
  const Graph* built_body() const { return concrete_body_.load(std::memory_order_acquire); }

  // Null unless the function was loaded.
  const FunctionSource* source() const { return source_.get(); }
  // Whether source() still describes it.
  bool is_as_loaded() const;

 private:
  friend class Module;
  struct Instance {
    AttrList attrs;
    std::unique_ptr<Graph> body;
    uint64_t edit_count_when_built = 0;
  };

  Function(ModuleState& state, OpSignature signature, AttrList attrs);
  absl::StatusOr<const Graph*> Instantiate(AttrList attrs) const;
  const Graph* Adopt(AttrList attrs, std::unique_ptr<Graph> body) const;

  ModuleState* state_;
  OpSignature signature_;
  AttrList attrs_;
  std::unique_ptr<const FunctionSource> source_;
  mutable std::vector<Instance> instances_;
  mutable std::atomic<const Graph*> concrete_body_ = nullptr;
};

// The _Arg and _Retval nodes of a graph, in the order of their `index`.
struct Boundary {
  std::vector<const Node*> arguments;
  std::vector<const Node*> results;
};

// Fails if an index is missing or repeated. Linear in the boundary.
absl::StatusOr<Boundary> FindBoundary(const Graph& graph);

}  // namespace graft
