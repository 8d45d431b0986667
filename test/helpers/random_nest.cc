#include "helpers/random_nest.h"

#include <array>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "graft/ir/builder.h"
#include "graft/support/status.h"

namespace graft::test {
namespace {

constexpr DataType kInt = DataType::kInt32;
constexpr DataType kHandle = DataType::kResource;

// A v1 conditional that a later one in the same scope may take up again.
struct Fork {
  Output predicate;
  std::array<std::vector<Output>, 2> arm_values = {};
};

struct Scope {
  Builder* builder = nullptr;
  Graph* graph = nullptr;
  std::vector<Output> values;
  std::array<Output, 2> handles;
  Output token;                 // A value that follows every effect so far.
  const Node* pivot = nullptr;  // Ties constants to a v1 arm or loop.
  std::vector<Fork> forks = {};
};

void Require(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::abort();
}

class NestMaker {
 public:
  NestMaker(Module& module, uint32_t seed) : module_(module), random_(seed) {}

  void MakeMain() {
    Builder builder(module_.main());
    Scope scope{&builder, &module_.main(), {}, {}, {}};
    for (int i = 0; i < 2; ++i) {
      scope.values.push_back(builder.Argument(Name(), kInt, i));
      scope.handles[i] = builder.Add(i == 0 ? "a" : "b", Op::kVarHandleOp, {},
                                     {{"dtype", kInt}, {"shape", ShapeSpec::Scalar()}});
    }
    scope.token = scope.values[0];
    AddStatements(scope, 3);
    AddStatements(scope, 2);
    builder.Result("value", scope.values.back(), 0);
    builder.Result("token", scope.token, 1);
    Require(builder.status());
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  std::string Name() { return Cat('n', ++num_names_); }
  Output Any(const Scope& scope) { return scope.values[Below(scope.values.size())]; }

  Output Add(Scope& scope, Op op, Operands inputs, AttrList attrs = {}) {
    const Output added = scope.builder->Add(Name(), op, inputs, std::move(attrs));
    Require(scope.builder->status());
    return added;
  }

  static Output After(Scope& scope, const Node* before, Output value) {
    if (before != nullptr) scope.graph->AddControlEdge(*before, *value.node);
    return value;
  }

  Output Constant(Scope& scope, int value) {
    return After(scope, scope.pivot, scope.builder->Const(Name(), Tensor::Scalar(value)));
  }
  Output InScope(Scope& scope, Output value) {
    return After(scope, scope.pivot, Add(scope, Op::kIdentity, {value}));
  }
  Output Predicate(Scope& scope) {
    return After(scope, scope.pivot, Add(scope, Op::kLess, {Any(scope), Any(scope)}));
  }

  void AddStatements(Scope& scope, int depth) {
    for (int count = 1 + Below(3); count > 0; --count) {
      switch (Below(depth > 0 ? 11 : 4)) {
        case 0:
        case 1:
          AddArithmetic(scope);
          break;
        case 2:
        case 3:
          AddEffect(scope);
          break;
        case 4:
        case 5:
        case 6:
          AddV1Conditional(scope, depth - 1);
          break;
        case 7:
          AddV1Loop(scope, depth - 1);
          break;
        case 8:
          AddCall(scope, depth - 1);
          break;
        case 9:
          AddIf(scope, depth - 1);
          break;
        default:
          AddWhile(scope, depth - 1);
      }
    }
  }

  void AddArithmetic(Scope& scope) {
    const Output difference = Add(scope, Op::kSub, {Any(scope), scope.values.back()});
    scope.values.push_back(Add(scope, Op::kFloorMod, {difference, Constant(scope, 7 + Below(9))}));
  }

  void AddEffect(Scope& scope) {
    const Output handle = scope.handles[Below(2)];
    const bool reads = Below(2) == 0;
    const Output effect = reads ? Add(scope, Op::kReadVariableOp, {handle}, {{"dtype", kInt}})
                                : Add(scope, Op::kAssignVariableOp, {handle, Any(scope)});
    After(scope, scope.token.node, effect);
    if (reads) scope.values.push_back(effect);
    scope.token = After(scope, effect.node, Add(scope, Op::kIdentity, {scope.token}));
  }

  void AddV1Conditional(Scope& scope, int depth) {
    if (scope.forks.empty() || Below(2) == 0) scope.forks.push_back({Predicate(scope)});
    Fork& fork = scope.forks[Below(scope.forks.size())];
    const Node& token = *Add(scope, Op::kSwitch, {scope.token, fork.predicate}).node;
    const Node& value = *Add(scope, Op::kSwitch, {scope.values.back(), fork.predicate}).node;
    std::vector<Output> tokens;
    std::vector<Output> results;
    for (int port = 0; port < 2; ++port) {
      Scope arm = scope;
      arm.forks.clear();
      if (Below(4) == 0) arm.forks.push_back({fork.predicate});
      arm.token = Add(arm, Op::kIdentity, {token.output(port)});
      arm.pivot = arm.token.node;
      arm.values = {Any(scope)};
      std::ranges::copy(fork.arm_values[port], std::back_inserter(arm.values));
      arm.values.push_back(value.output(port));
      AddStatements(arm, depth);
      tokens.push_back(arm.token);
      results.push_back(InScope(arm, arm.values.back()));
      fork.arm_values[port] = arm.values;
    }
    const Node& merge = *Add(scope, Op::kMerge, results).node;
    if (Below(4) == 0) scope.values.push_back(merge.output(1));
    scope.values.push_back(merge.output(0));
    if (Below(4) > 0) {
      scope.token = Add(scope, Op::kMerge, tokens);
      return;
    }
    const Node& trigger = *Add(scope, Op::kControlTrigger, {}).node;
    for (const Output done : tokens) scope.graph->AddControlEdge(*done.node, trigger);
    scope.token = After(scope, &trigger, Add(scope, Op::kIdentity, {scope.token}));
  }

  void AddV1Loop(Scope& scope, int depth) {
    const std::string frame = Name();
    const auto enter = [&](Output value, bool is_constant) {
      return Add(scope, Op::kEnter, {InScope(scope, value)},
                 {{"frame_name", frame}, {"is_constant", is_constant}});
    };
    std::vector<const Node*> merges;
    for (const Output initial : {Constant(scope, 0), scope.token, scope.values.back()}) {
      const Output entered = enter(initial, false);
      merges.push_back(Add(scope, Op::kMerge, {entered, entered}).node);
    }
    const Output limit = enter(Constant(scope, Below(3)), true);
    const Output more =
        Add(scope, Op::kLoopCond, {Add(scope, Op::kLess, {merges[0]->output(), limit})});
    std::vector<const Node*> switches;
    switches.reserve(merges.size());
    for (const Node* merge : merges) {
      switches.push_back(Add(scope, Op::kSwitch, {merge->output(), more}).node);
    }

    Scope body = scope;
    body.forks.clear();
    body.handles = {enter(scope.handles[0], true), enter(scope.handles[1], true)};
    body.token = Add(body, Op::kIdentity, {switches[1]->output(1)});
    body.pivot = body.token.node;
    body.values = {enter(Any(scope), true), switches[0]->output(1), switches[2]->output(1)};
    AddStatements(body, depth);
    const Output nexts[] = {Add(body, Op::kAddV2, {switches[0]->output(1), Constant(body, 1)}),
                            body.token, InScope(body, body.values.back())};
    for (int i = 0; i < 3; ++i) {
      scope.graph->SetInput(*merges[i], 1, Add(body, Op::kNextIteration, {nexts[i]}));
    }
    scope.token = Add(scope, Op::kExit, {switches[1]->output(0)});
    scope.values.push_back(Add(scope, Op::kExit, {switches[2]->output(0)}));
  }

  // Every function takes (handle, token, handle, value).
  FunctionRef MakeFunction(const std::function<std::vector<Output>(Scope&)>& make_results) {
    std::unique_ptr<Graph> body = module_.NewGraph();
    Builder builder(*body);
    Scope scope{&builder, body.get(), {}, {}, {}};
    scope.handles = {builder.Argument(Name(), kHandle, 0), builder.Argument(Name(), kHandle, 2)};
    scope.token = builder.Argument(Name(), kInt, 1);
    scope.values = {scope.token, builder.Argument(Name(), kInt, 3)};
    int index = 0;
    for (const Output result : make_results(scope)) builder.Result(Name(), result, index++);
    Require(builder.status());
    const auto function = module_.AddFunction(Name(), std::move(body));
    Require(function.status());
    return {std::string((*function)->name())};
  }

  std::vector<Output> HandlesAround(Scope& scope, Output token, Output value) {
    const int first = Below(4) == 0 ? 1 : 0;
    return {Add(scope, Op::kIdentity, {scope.handles[first]}), token, scope.handles[1 - first],
            value};
  }

  static std::vector<Output> OperandsOf(const Scope& scope, Output value) {
    return {scope.handles[0], scope.token, scope.handles[1], value};
  }

  void TakeResults(Scope& scope, const Node& node) {
    if (Below(2) == 0) scope.handles = {node.output(0), node.output(2)};
    scope.token = Add(scope, Op::kIdentity, {node.output(1)});
    scope.values.push_back(node.output(3));
  }

  // Only the call itself orders the body's effects with those around it.
  void AddCall(Scope& scope, int depth) {
    const FunctionRef callee = MakeFunction([&](Scope& body) {
      body.token = Constant(body, 0);
      AddStatements(body, depth);
      body.graph->AddControlResult(*body.token.node);
      return HandlesAround(body, Constant(body, 1), body.values.back());
    });
    const std::vector<Output> operands = OperandsOf(scope, scope.values.back());
    const Output call = Below(3) == 0 ? scope.builder->Add(Name(), callee.name, operands)
                                      : Add(scope, Op::kStatefulPartitionedCall, operands,
                                            {{"f", callee}, {"Tout", Types()}});
    TakeResults(scope, *call.node);
  }

  void AddIf(Scope& scope, int depth) {
    const auto make_branch = [&](Scope& body) {
      AddStatements(body, depth);
      return HandlesAround(body, body.token, body.values.back());
    };
    std::vector<Output> inputs = OperandsOf(scope, scope.values.back());
    inputs.insert(inputs.begin(), Predicate(scope));
    TakeResults(scope, *Add(scope, Op::kIf, inputs,
                            {{"then_branch", MakeFunction(make_branch)},
                             {"else_branch", MakeFunction(make_branch)},
                             {"Tout", Types()}})
                            .node);
  }

  void AddWhile(Scope& scope, int depth) {
    const FunctionRef test = MakeFunction([&](Scope& body) {
      return std::vector{Add(body, Op::kLess, {body.values[1], Constant(body, Below(3))})};
    });
    const FunctionRef turn = MakeFunction([&](Scope& body) {
      const Output count = Add(body, Op::kAddV2, {body.values[1], Constant(body, 1)});
      AddStatements(body, depth);
      const Output token = After(body, body.token.node, InScope(body, body.values.back()));
      return HandlesAround(body, token, count);
    });
    TakeResults(scope, *Add(scope, Op::kWhile, OperandsOf(scope, Constant(scope, 0)),
                            {{"cond", test}, {"body", turn}})
                            .node);
    scope.values.push_back(scope.token);
  }

  static std::vector<DataType> Types() { return {kHandle, kInt, kHandle, kInt}; }

  Module& module_;
  std::mt19937 random_;
  int num_names_ = 0;
};

}  // namespace

Module RandomNest(uint32_t seed) {
  Module module;
  NestMaker(module, seed).MakeMain();
  return module;
}

}  // namespace graft::test
