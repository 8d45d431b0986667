#include "analysis/segmentation/random_graph.h"

#include <random>
#include <string_view>

#include "graft/ir/builder.h"
#include "graft/ir/traversal.h"
#include "helpers/expect.h"

namespace graft::test {
namespace {

class Generator {
 public:
  Generator(uint32_t seed, const RandomGraph::Options& options, RandomGraph& result)
      : random_(seed), options_(options), result_(result), builder_(result.module.main()) {}

  void Run() {
    const DimSpec batches[] = {2, 3, "n", "m"};
    Scope root;
    for (int batch = 0; batch < (options_.batches ? 4 : 1); ++batch) {
      const Output x = builder_.Placeholder(NextName(), DataType::kFloat, {batches[batch], 4});
      root.values.push_back({Record(x, root, batch), batch});
    }
    Grow(root, 5 + Below(35), 0);
    EXPECT_OK(builder_.status());
    for (const Node& node : graph().nodes()) {
      ForEachProducer(node, [&](const Node& producer) {
        if (!IsBackEdge(producer, node))
          result_.dependencies.emplace_back(producer.id(), node.id());
      });
    }
  }

 private:
  struct Value {
    Output output;
    int batch;
  };
  struct Scope {
    int id = 0;
    std::vector<Value> values = {};
  };

  Graph& graph() { return result_.module.main(); }
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  Value Pick(const Scope& scope) { return scope.values[Below(scope.values.size())]; }
  Value PickLike(const Scope& scope, Value like) {
    const Value other = Pick(scope);
    return other.batch == like.batch ? other : like;
  }

  std::string NextName() {
    return Cat("n", options_.reverse_names ? 9999 - graph().id_limit() : 1000 + graph().id_limit());
  }

  Output Record(Output output, const Scope& scope, int batch) {
    result_.scopes.push_back(scope.id);
    result_.batches.push_back(batch);
    return output;
  }

  Value Add(const Scope& scope, int batch, Op op, Operands inputs, AttrList attrs = {}) {
    return {Record(builder_.Add(NextName(), op, inputs, std::move(attrs)), scope, batch), batch};
  }

  void Grow(Scope& scope, int steps, int depth) {
    for (int step = 0; step < steps; ++step) {
      const bool nests = options_.v1_control_flow && depth < 2 && graph().id_limit() < 150;
      const int choice = Below(24);
      if (nests && choice == 0) {
        AddConditional(scope, depth);
      } else if (nests && choice == 1) {
        AddLoop(scope, depth);
      } else {
        AddOp(scope);
      }
    }
  }

  void AddOp(Scope& scope) {
    constexpr Op kUnary[] = {Op::kNeg, Op::kTanh, Op::kErf, Op::kRandomShuffle};
    constexpr std::string_view kDevices[] = {"/gpu:0", "/gpu:1", "/job:a", "/job:b/gpu:0"};
    const Value a = Pick(scope);
    const Value value = Below(2) == 0 ? Add(scope, a.batch, kUnary[Below(4)], {a.output})
                                      : Add(scope, a.batch, Below(5) == 0 ? Op::kAtan2 : Op::kMul,
                                            {a.output, PickLike(scope, a).output});
    const Node& node = *value.output.node;
    if (Below(4) == 0) graph().AddControlEdge(*Pick(scope).output.node, node);
    if (options_.devices && Below(3) == 0) graph().SetDevice(node, kDevices[Below(4)]);
    scope.values.push_back(value);
  }

  Output AddPredicate(const Scope& scope) {
    const Value value = Pick(scope);
    const Output size = Add(scope, value.batch, Op::kSize, {value.output}).output;
    return Add(scope, value.batch, Op::kLess, {size, size}).output;
  }

  // Starts a scope at one port of some switches, grows it, and picks a value like each of theirs.
  std::vector<Value> GrowArm(const std::vector<Value>& switches, int port, int depth, Scope& arm) {
    arm = {.id = ++num_scopes_};
    for (const Value& value : switches) {
      arm.values.push_back(Add(arm, value.batch, Op::kIdentity, {value.output.node->output(port)}));
    }
    Grow(arm, Below(7), depth + 1);
    std::vector<Value> results;
    results.reserve(switches.size());
    for (size_t i = 0; i < switches.size(); ++i) results.push_back(PickLike(arm, arm.values[i]));
    return results;
  }

  void AddConditional(Scope& scope, int depth) {
    const Value operand = Pick(scope);
    const Value split =
        Add(scope, operand.batch, Op::kSwitch, {operand.output, AddPredicate(scope)});
    Scope arm;
    const Value no = GrowArm({split}, 0, depth, arm)[0];
    const Value yes = GrowArm({split}, 1, depth, arm)[0];
    scope.values.push_back(Add(scope, operand.batch, Op::kMerge, {no.output, yes.output}));
  }

  void AddLoop(Scope& scope, int depth) {
    Scope frame = {.id = ++num_scopes_};
    std::vector<NodeId> awaited;
    for (int variable = 0; variable < 2; ++variable) {
      const Value start = Pick(scope);
      const Output enter =
          Add(frame, start.batch, Op::kEnter, {start.output}, {{"frame_name", Cat("f", frame.id)}})
              .output;
      awaited.push_back(enter.node->id());
      frame.values.push_back(Add(frame, start.batch, Op::kMerge, {enter, enter}));
    }
    const Output go = Add(frame, 0, Op::kLoopCond, {AddPredicate(frame)}).output;
    std::vector<Value> switches;
    switches.reserve(frame.values.size());
    for (const Value& merge : frame.values) {
      switches.push_back(Add(frame, merge.batch, Op::kSwitch, {merge.output, go}));
    }
    Scope body;
    for (size_t i = 0; const Value& result : GrowArm(switches, 1, depth, body)) {
      const Output next = Add(body, result.batch, Op::kNextIteration, {result.output}).output;
      graph().SetInput(*frame.values[i++].output.node, 1, next);
      awaited.push_back(next.node->id());
    }
    for (const Value& value : switches) {
      scope.values.push_back(Add(scope, value.batch, Op::kExit, {value.output}));
      for (const NodeId id : awaited) {
        result_.dependencies.emplace_back(id, scope.values.back().output.node->id());
      }
    }
  }

  std::mt19937 random_;
  const RandomGraph::Options& options_;
  RandomGraph& result_;
  Builder builder_;
  int num_scopes_ = 0;
};

}  // namespace

RandomGraph::RandomGraph(uint32_t seed, const Options& options) {
  Generator(seed, options, *this).Run();
}

Closure TransitiveClosure(int num_vertices, const std::vector<std::pair<int, int>>& edges) {
  Closure reaches(num_vertices);
  for (const auto& [from, to] : edges) reaches[from].set(to);
  for (int via = 0; via < num_vertices; ++via) {
    for (auto& row : reaches) {
      if (row[via]) row |= reaches[via];
    }
  }
  return reaches;
}

}  // namespace graft::test
