// Seeded graphs of scalar int32 arithmetic, v1 branches and loops, and one variable. Each takes two
// int32 arguments and expects a variable "v", and every schedule gives it the same results.
#pragma once

#include <random>
#include <vector>

#include "graft/ir/builder.h"
#include "graft/support/text.h"
#include "helpers/interpreter.h"

namespace graft::test {

class RandomProgram {
 public:
  static Module Make(uint32_t seed) {
    Module module;
    RandomProgram program(module.main(), seed);
    Scope scope;
    for (int i = 0; i < 2; ++i) {
      scope.values.push_back(program.builder_.Add(
          "x", Op::kArg, {},
          {{"T", DataType::kInt32}, {"index", i}, {"_shape", ShapeSpec::Scalar()}}));
    }
    for (int i = 0; i < 3; ++i) {
      program.Extend(scope, 2);
      program.UpdateVariable(scope);
    }
    for (int i = 0; i < 3; ++i) program.builder_.Result("y", scope.values.rbegin()[i * 2], i);
    return module;
  }

  static RunOptions Inputs(int trial) {
    return {.arguments = {Tensor::Scalar(trial - 1), Tensor::Scalar(2 - trial)},
            .variables = {{"v", Tensor::Scalar(5)}},
            .seed = static_cast<uint32_t>(trial)};
  }

 private:
  struct Scope {
    std::vector<Output> values;
    const Node* pivot = nullptr;  // What a constant waits for, to be in the right arm or loop.
  };

  RandomProgram(Graph& graph, uint32_t seed) : graph_(graph), builder_(graph), random_(seed) {}

  Output Add(Op op, Operands inputs, AttrList attrs = {}) {
    return builder_.Add(BuiltinOpName(op), op, inputs, std::move(attrs));
  }
  Output Constant(const Scope& scope, int value) {
    const Output constant = builder_.Const("c", Tensor::Scalar(value));
    if (scope.pivot != nullptr) graph_.AddControlEdge(*scope.pivot, *constant.node);
    return constant;
  }
  Output Operand(const Scope& scope) {
    if (random_() % 2 == 0) return Constant(scope, static_cast<int>(random_() % 3));
    return scope.values[random_() % scope.values.size()];
  }

  void Extend(Scope& scope, int depth) {
    constexpr Op kOps[] = {Op::kAddV2, Op::kSub, Op::kMul, Op::kMaximum};
    for (int i = 0; i < 3; ++i) {
      const uint32_t kind = random_() % (depth > 0 ? 9 : 6);
      if (kind < 4) scope.values.push_back(Add(kOps[kind], {Operand(scope), Operand(scope)}));
      if (kind == 4) scope.values.push_back(Add(Op::kSize, {Operand(scope)}));
      if (kind == 5) {
        scope.values.push_back(
            Add(Op::kIdentityN, {Operand(scope), Operand(scope)}).node->output(1));
      }
      if (kind == 6 || kind == 7) Branch(scope, depth - 1);
      if (kind == 8) Loop(scope, depth - 1);
    }
  }

  void Branch(Scope& scope, int depth) {
    const Output predicate = Add(Op::kLess, {Operand(scope), Operand(scope)});
    std::vector<Output> results;
    for (int port = 0; port < 2; ++port) {
      const auto guard = [&](Output x) {
        return Add(Op::kSwitch, {x, predicate}).node->output(port);
      };
      Scope arm = {{guard(Operand(scope))}, Add(Op::kIdentity, {guard(predicate)}).node};
      if (random_() % 4 != 0) Extend(arm, depth);
      results.push_back(arm.values.back());
    }
    const Node& merge = *Add(Op::kMerge, results).node;
    scope.values.push_back(merge.output(random_() % 4 == 0 ? 1 : 0));
  }

  void Loop(Scope& scope, int depth) {
    const AttrList frame = {{"frame_name", Cat("loop", graph_.id_limit())}};
    const auto merge = [&](Output initial) {
      const Output enter = Add(Op::kEnter, {initial}, frame);
      return Add(Op::kMerge, {enter, enter});
    };
    const Output merges[] = {merge(Constant(scope, 0)), merge(Operand(scope))};
    const Output limit = Constant({{}, merges[0].node}, static_cast<int>(random_() % 3));
    const Output more = Add(Op::kLoopCond, {Add(Op::kLess, {merges[0], limit})});
    const Node& counter = *Add(Op::kSwitch, {merges[0], more}).node;
    const Node& state = *Add(Op::kSwitch, {merges[1], more}).node;
    const Output count = Add(Op::kIdentity, {counter.output(1)});
    Scope body = {{count, state.output(1)}, count.node};
    Extend(body, depth);
    const Output next[] = {Add(Op::kAddV2, {count, Constant(body, 1)}), body.values.back()};
    for (int i = 0; i < 2; ++i)
      graph_.SetInput(*merges[i].node, 1, Add(Op::kNextIteration, {next[i]}));
    scope.values.push_back(Add(Op::kExit, {state.output(0)}));
  }

  // Each write waits for the read before it only through a value that may well fold.
  void UpdateVariable(Scope& scope) {
    const Output handle =
        Add(Op::kVarHandleOp, {},
            {{"dtype", DataType::kInt32}, {"shape", ShapeSpec::Scalar()}, {"shared_name", "v"}});
    const Output step = Add(Op::kAddV2, {Operand(scope), ordered_ ? ordered_ : Constant(scope, 1)});
    const Node& write = *Add(Op::kAssignAddVariableOp, {handle, step}).node;
    const Output read = Add(Op::kReadVariableOp, {handle}, {{"dtype", DataType::kInt32}});
    graph_.AddControlEdge(write, *read.node);
    ordered_ = Add(Op::kSize, {read});
    scope.values.push_back(read);
  }

  Graph& graph_;
  Builder builder_;
  std::mt19937 random_;
  Output ordered_;
};

}  // namespace graft::test
