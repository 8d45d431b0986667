#include "compile/lower.h"

#include <utility>

#include "compile/lower/interpreter.h"
#include "graft/ir/calls.h"

namespace graft::compile {
namespace lowering {
namespace {

absl::StatusOr<Form> DeclaredForm(const Node& argument) {
  DataType dtype = argument.output().dtype();
  ShapeSpec shape = argument.attr("_shape").shape();
  if (dtype == DataType::kResource) {
    const std::span<const DataType> dtypes = argument.attr("_handle_dtypes").types();
    const std::span<const ShapeSpec> shapes = argument.attr("_handle_shapes").shapes();
    if (dtypes.size() != 1 || shapes.size() != 1) return Unimplemented("that is not a variable");
    dtype = dtypes[0];
    shape = shapes[0];
  }
  if (!IsRunTimeType(dtype)) return UnsupportedType(dtype);
  if (!shape.is_static()) return UnknownSize("its shape is ", shape, "; give every size");
  return Form{dtype, SizesOf(shape)};
}

BufferSpec SpecOf(const Node& node, Value value) {
  return {.name = BoundaryName(node),
          .dtype = value->dtype,
          .sizes = {value->sizes.begin(), value->sizes.end()}};
}

// Lowers the top-level graph, whose arguments and results are the compiled function's.
class EntryPoint {
 public:
  absl::StatusOr<LoweredGraph> Lower(const Graph& main) && {
    GRAFT_RETURN_IF_ERROR(GraphsCalleesFirst(main).status());
    GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(main));
    Data arguments;
    for (const Node* node : boundary.arguments) arguments.push_back(AddArgument(*node));
    GRAFT_ASSIGN_OR_RETURN(const Data results,
                           Interpreter(builder_, cells_, obstacles_).Run(main, arguments));
    for (size_t i = 0; i < results.size(); ++i) AddResult(*boundary.results[i], results[i]);
    for (const Variable& variable : variables_) AddUpdate(variable);
    needed_.push_back(cells_[Cells::kEffects]);

    if (const auto blocked = obstacles_.Among(needed_)) return obstacles_.Report(*blocked, main);
    GRAFT_ASSIGN_OR_RETURN(Program program,
                           std::move(builder_).Finish(std::move(results_), std::move(updates_)));
    return LoweredGraph{std::move(program), std::move(shape_)};
  }

 private:
  struct Variable {
    const Node* node;
    Handle handle;
    Value argument;
    size_t index;
  };

  Blocked Refuse(const Node& node, absl::Status reason) {
    const Blocked blocked = obstacles_.Add(node, std::move(reason));
    needed_.emplace_back(blocked);
    return blocked;
  }

  Datum AddArgument(const Node& node) {
    const absl::StatusOr<Form> form = DeclaredForm(node);
    if (!form.ok()) return Refuse(node, form.status());
    const Value value = builder_.Argument(form->dtype, form->sizes);
    if (absl::Status status = builder_.TakeStatus(); !status.ok()) return Refuse(node, status);
    shape_.arguments.push_back(SpecOf(node, value));
    if (node.output().dtype() != DataType::kResource) return ToDatum(value);
    const Handle handle = cells_.Add(ToDatum(value));
    variables_.push_back({&node, handle, value, shape_.arguments.size() - 1});
    return handle;
  }

  void AddResult(const Node& node, const Datum& result) {
    needed_.push_back(result);
    if (std::holds_alternative<Blocked>(result)) return;
    const std::optional<Form> form = FormOf(result);
    if (!form || std::holds_alternative<List>(result) || !IsRunTimeType(form->dtype)) {
      Refuse(node, UnsupportedType(node.input(0).dtype()));
      return;
    }
    results_.push_back(Carrier(builder_, result, *form));
    shape_.results.push_back(SpecOf(node, results_.back()));
  }

  void AddUpdate(const Variable& variable) {
    const Datum& contents = cells_[variable.handle];
    const Datum initial = ToDatum(variable.argument);
    needed_.push_back(contents);
    if (std::holds_alternative<Blocked>(contents) || contents == initial) return;
    if (variable.node->attr("_is_read_only").boolean()) {
      Refuse(*variable.node, InvalidArgument("it is read-only, but the graph assigns to it"));
    } else if (FormOf(contents) != FormOf(initial)) {
      Refuse(*variable.node, InvalidArgument("it is ", Describe(initial),
                                             ", but the graph assigns ", Describe(contents)));
    } else {
      updates_.push_back({variable.argument, Carrier(builder_, contents, *FormOf(contents))});
      shape_.arguments[variable.index].is_updated = true;
    }
  }

  Builder builder_;
  Cells cells_;
  Obstacles obstacles_;
  std::vector<Variable> variables_;
  Data needed_;
  Values results_;
  std::vector<Update> updates_;
  ProgramShape shape_;
};

}  // namespace
}  // namespace lowering

absl::StatusOr<LoweredGraph> Lower(const Module& module) {
  return lowering::EntryPoint().Lower(module.main());
}

}  // namespace graft::compile
