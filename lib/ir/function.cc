#include "graft/ir/function.h"

#include <mutex>
#include <utility>

#include "graft/ir/limits.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"
#include "ir/module_state.h"

namespace graft {
namespace {

absl::Status PlaceByIndex(const Node& node, std::vector<const Node*>& places) {
  const int64_t index = node.attr("index").integer();
  if (index >= std::ssize(places)) {
    return InvalidArgument(node, ": its index is ", index, ", but there are only ", places.size());
  }
  if (const Node* rival = std::exchange(places[index], &node)) {
    return InvalidArgument(node, ": its index, ", index, ", is also that of '", rival->name(), "'");
  }
  return absl::OkStatus();
}

// A body may wrap a bound value in further function attributes and pass it on, so values can grow
// from call to call, and double.
absl::Status CheckBoundFunctions(const AttrList& attrs, int depth, int& count) {
  for (const Attr& attr : attrs) {
    for (const FunctionRef& function : attr.value.functions()) {
      if (depth >= kMaxAttrDepth || ++count > kMaxBoundFunctions) {
        return LimitExceeded("its attributes name more than ", kMaxBoundFunctions,
                             " functions, or nest them more than ", kMaxAttrDepth, " deep");
      }
      GRAFT_RETURN_IF_ERROR(CheckBoundFunctions(function.attrs, depth + 1, count));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Function::Function(ModuleState& state, OpSignature signature, AttrList attrs)
    : state_(&state), signature_(std::move(signature)), attrs_(std::move(attrs)) {}

Function::~Function() = default;

absl::StatusOr<const Graph*> Function::Body(const AttrList& caller_attrs) const {
  if (const Graph* body = built_body()) return body;
  AttrList attrs;
  for (const AttrSignature& declared : signature_.attrs) {
    const AttrValue* value = caller_attrs.Find(declared.name);
    if (value == nullptr && !declared.default_value.has_value()) {
      return NotFound("function '", name(), "' needs a value for its attribute '", declared.name,
                      "'");
    }
    attrs.Set(declared.name, value != nullptr ? *value : declared.default_value);
  }
  const std::lock_guard lock(state_->instantiating);
  for (const Instance& instance : instances_) {
    if (instance.attrs == attrs) return instance.body.get();
  }
  if (std::ssize(instances_) == kMaxInstances) {
    return LimitExceeded("function '", name(), "' is called with more than ", kMaxInstances,
                         " sets of attributes");
  }
  return Instantiate(std::move(attrs));
}

absl::StatusOr<const Graph*> Function::Instantiate(AttrList attrs) const {
  std::unique_ptr<Graph> body = state_->owner->NewGraph();
  // The body has no name until it is adopted, so that an error names the function only once.
  int num_functions = 0;
  absl::Status status = CheckBoundFunctions(attrs, 0, num_functions);
  if (status.ok()) status = source_->Instantiate(attrs, *body);
  if (status.ok()) status = Verify(*body);
  GRAFT_RETURN_IF_ERROR(WithContext(status, "function '", name(), "'"));
  return Adopt(std::move(attrs), std::move(body));
}

const Graph* Function::Adopt(AttrList attrs, std::unique_ptr<Graph> body) const {
  Graph* adopted = body.get();
  adopted->function_name_ = name();
  adopted->is_in_module_ = true;
  instances_.push_back({std::move(attrs), std::move(body), adopted->edit_count()});
  if (!is_polymorphic()) concrete_body_.store(adopted, std::memory_order_release);
  return adopted;
}

bool Function::is_as_loaded() const {
  if (source_ == nullptr) return false;
  // Only a concrete body can be edited, and it is the only instance.
  const Graph* body = built_body();
  return body == nullptr || body->edit_count() == instances_.front().edit_count_when_built;
}

absl::StatusOr<Boundary> FindBoundary(const Graph& graph) {
  Boundary boundary{std::vector<const Node*>(graph.counts_.arguments),
                    std::vector<const Node*>(graph.counts_.results)};
  for (const Node* node : graph.boundary_) {
    if (node->is_erased()) continue;
    GRAFT_RETURN_IF_ERROR(
        PlaceByIndex(*node, node->op() == Op::kArg ? boundary.arguments : boundary.results));
  }
  return boundary;
}

}  // namespace graft
