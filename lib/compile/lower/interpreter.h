// Walks a graph and the functions that it calls, as if to run them. What can be known at compile
// time is computed; the rest becomes primitives.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "compile/lower/datum.h"
#include "compile/lower/obstacles.h"
#include "compile/lower/operand_check.h"
#include "compile/lower/site.h"
#include "graft/ir/function.h"
#include "graft/ir/node_map.h"

namespace graft::compile::lowering {

// Calls, branches and loops within one another. The walk recurses over these alone.
inline constexpr int kMaxNesting = 200;
// Nodes visited in all, with calls inlined and loops unrolled.
inline constexpr int64_t kMaxVisits = int64_t{1} << 20;
// A loop is unrolled only if it cannot stay a loop, or if all its operands are constants.
inline constexpr int kMaxUnrolledTurns = 1024;

class Interpreter {
 public:
  Interpreter(Builder& builder, Cells& cells, Obstacles& obstacles)
      : builder_(builder), cells_(cells), obstacles_(obstacles), check_operands_(cells) {}

  // What stands in the way of a value blocks that value. This fails only on a malformed function or
  // at a limit.
  absl::StatusOr<Data> Run(const Graph& graph, const Data& arguments);

 private:
  // What is worked out once for a graph, however often it runs.
  struct Schedule {
    std::vector<const Node*> order;
    Boundary boundary;
    NodeMap<int> first_output;  // Where in a frame a node's outputs are.
    int frame_size = 0;
  };
  // The operands of a loop or the results of a branch, followed by the contents of the cells.
  using State = Data;
  // For each part of a loop's state, its form if it varies.
  using Forms = std::vector<std::optional<Form>>;

  // interpreter.cc
  absl::StatusOr<const Schedule*> ScheduleOf(const Graph& graph);
  absl::StatusOr<Data> RunNodes(const Schedule& schedule, const Data& arguments);
  Datum Read(const Node& variable, const Datum& ref);
  absl::StatusOr<Data> Visit(const Node& node, Data inputs, Site::Lookup lookup);
  Data Compute(const Node& node, const Data& inputs, Site::Lookup lookup);
  std::variant<Data, Blocked> FoldOrLower(const Node& node, const Data& inputs,
                                          Site::Lookup lookup);
  std::optional<Blocked> Screen(const Node& node, const Data& inputs, absl::Status failure);
  Data BlockOutputs(const Node& node, const Data& inputs, Blocked blocked);
  void BlockCell(Handle handle, Blocked blocked);
  Datum Truth(const Node& node, const Datum& condition);

  // branches.cc
  absl::StatusOr<Data> Branch(const Node& node, const Data& inputs);
  Data JoinCases(const Node& node, const Datum& index, const std::vector<State>& states,
                 std::vector<Block> cases);
  std::variant<Datum, Form> Reconcile(const Node& node, size_t part, const Data& alternatives);
  State Capture(Data values) const;
  Data Resume(State state, size_t num_values);

  // loops.cc
  struct Loop;
  struct Draft;
  absl::StatusOr<Data> While(const Node& node, const Data& inputs);
  absl::StatusOr<Datum> Test(const Loop& loop, const State& state);
  absl::StatusOr<State> Turn(const Loop& loop, const State& state);
  absl::StatusOr<std::optional<State>> Unroll(const Loop& loop, State state);
  absl::Status DraftBody(const Loop& loop, Draft& draft);
  absl::Status DraftCondition(const Loop& loop, Draft& draft);
  State OpenLoopBlock(const State& state, const Forms& forms);
  Values Carriers(const State& state, const Forms& forms);
  static State WithCarriers(State state, const Forms& forms, const Values& carriers);
  bool Widen(const Loop& loop, size_t part, const Datum& after, Datum& before,
             std::optional<Form>& form);

  Builder& builder_;
  Cells& cells_;
  Obstacles& obstacles_;
  OperandCheck check_operands_;
  std::map<const Graph*, Schedule> schedules_;
  int nesting_ = 0;
  int optional_nesting_ = 0;  // Cases and loop bodies that a run may never enter.
  int64_t visits_ = 0;
};

}  // namespace graft::compile::lowering
