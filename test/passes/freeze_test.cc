#include "graft/passes/freeze.h"

#include "helpers/expect.h"

namespace graft {
namespace {

SavedState Saved(std::string node, std::vector<Tensor> values) {
  return {std::move(node), [values = std::move(values)] { return values; }};
}

// `a` is saved as 1 and `b` as 2.
ModelState TwoVariables(std::string init_op = {}) {
  return {{Saved("a", {Tensor::Scalar(1.0f)}), Saved("b", {Tensor::Scalar(2.0f)})},
          std::move(init_op)};
}

Module WithVariables(std::string_view rest) {
  return test::Parse(Cat("a = VarHandleOp() {dtype=float, shape=<>, shared_name='a'}\n",
                         "b = VarHandleOp() {dtype=float, shape=<>, shared_name='b'}\n", rest));
}

absl::StatusOr<FreezeResult> FreezeY(Module& module, const ModelState& state = TwoVariables()) {
  return Freeze(module, state, {.fetches = {{"y"}}});
}

Op OpOf(const Module& module, std::string_view name) {
  return module.main().GetNode(name).value()->op();
}

std::vector<std::string_view> WaitsFor(const Module& module, std::string_view name) {
  std::vector<std::string_view> names;
  for (const ControlEdge& edge : module.main().GetNode(name).value()->control_inputs()) {
    names.push_back(edge.producer().name());
  }
  return names;
}

TEST(Freeze, TurnsEachReaderIntoItsCounterpartAndDropsTraining) {
  Module module = WithVariables(R"(
    i = Placeholder() {dtype=int32}
    alias = Identity(a)
    read = ReadVariableOp(alias) {dtype=float, _class=['loc:@b']}
    rows = ResourceGather(a, i) {dtype=float}
    cells = ResourceGatherNd(a, i) {dtype=float}
    shape = VariableShape(a)
    ready = VarIsInitializedOp(a)
    hint = DisableCopyOnRead(a)
    y = IdentityN(read, rows, cells, shape, ready, ^hint, ^rows)
    train = AssignAddVariableOp(a, read))");
  ASSERT_OK_AND_ASSIGN(const FreezeResult result, FreezeY(module));
  EXPECT_TRUE(test::Matches(module, R"(
    a = Const() {value=float<>[1]}
    i = Placeholder() {dtype=int32}
    alias = Identity(a)
    read = Identity(alias)
    rows/axis = Const() {value=int32<>[0]}
    rows = GatherV2(a, i, rows/axis)
    cells = GatherNd(a, i)
    shape = Shape(a)
    ready = Const() {value=bool<>[true]}
    hint = NoOp()
    y = IdentityN(read, rows, cells, shape, ready, ^rows))"));
  EXPECT_EQ(result.num_frozen, 1);
  EXPECT_EQ(result.num_bytes, 4);
  EXPECT_EQ(result.init_op, "");
}

TEST(Freeze, AFunctionThatReadsTwoVariablesDoesNotTieThem) {
  Module module = WithVariables(R"(
    func get(v: resource) {
      value = ReadVariableOp(v) {dtype=float}
      return value
    }
    first = StatefulPartitionedCall(a) {Tout=[float], f=@get}
    write = AssignVariableOp(b, first)
    y = StatefulPartitionedCall(b, ^write) {Tout=[float], f=@get})");
  ASSERT_OK_AND_ASSIGN(const FreezeResult result, FreezeY(module));
  EXPECT_TRUE(test::Matches(module, R"(
    func get(v: resource) {
      value = ReadVariableOp(v) {dtype=float}
      return value
    }
    func get_frozen(v: float) {
      value = Identity(v)
      return value
    }
    a = Const() {value=float<>[1]}
    b = VarHandleOp() {dtype=float, shape=<>, shared_name='b'}
    first = StatefulPartitionedCall(a) {Tout=[float], f=@get_frozen}
    write = AssignVariableOp(b, first)
    y = StatefulPartitionedCall(b, ^write) {Tout=[float], f=@get}
    b/saved_value = Const() {value=float<>[2]}
    b/restore = AssignVariableOp(b, b/saved_value)
    init = NoOp(^b/restore) pinned)"));
  EXPECT_THAT(result.kept, testing::ElementsAre("b"));
  EXPECT_EQ(result.init_op, "init");
}

constexpr std::string_view kFunctions = R"(
  func left(u: resource, v: resource) {
    return u
  }
  func right(u: resource, v: resource) {
    return v
  }
  func more(u: resource, v: resource) {
    go = VarIsInitializedOp(u)
    return go
  }
  func swap(u: resource, v: resource) {
    return v, u
  }
  func bump(u: resource, v: resource) {
    step = ReadVariableOp(u) {dtype=float}
    add = AssignAddVariableOp(v, step)
    return u, v, ^add
  }
  func by_name() {
    own = VarHandleOp() {dtype=float, shape=<>, shared_name='b'}
    drop = DestroyResourceOp(own)
    return ^drop
  }
  p = Placeholder() {dtype=bool}
  x = Placeholder() {dtype=float}
)";

TEST(Freeze, FollowsHandlesThroughBranchesAndLoops) {
  constexpr std::string_view kIf =
      "h = If(p, a, b) {Tout=[resource], then_branch=@left, else_branch=@right}\n";
  constexpr std::string_view kRead = "y = ReadVariableOp(h) {dtype=float}";
  constexpr std::string_view kReadAfter = "y = ReadVariableOp(h, ^w) {dtype=float}";
  const struct {
    std::string nodes;
    std::vector<std::string> kept;
  } cases[] = {
      {Cat(kIf, kRead), {}},
      {Cat(kIf, "w = AssignVariableOp(b, x)\n", kReadAfter), {"a", "b"}},
      {Cat("h = While(a, b) {cond=@more, body=@swap}\n", kRead), {}},
      {Cat("h = While(a, b) {cond=@more, body=@bump}\n", kRead), {"b"}},
      {Cat("h = While(a, b) {cond=@more, body=@left}\n", kRead), {"b"}},
      {Cat("h = left(a, b)\nw = by_name()\n", kReadAfter), {"b"}},
      {Cat("h = IdentityN(a, b)\nw = DestroyResourceOp(h:1)\n", kReadAfter), {"b"}},
      {Cat("h = Merge(a, b)\n", kRead), {}},
      {Cat("outside = Placeholder() {dtype=resource}\nh = Merge(a, outside)\nw = NoOp(^b)\n",
           kReadAfter),
       {"a"}},
      {Cat("twin = VarHandleOp() {dtype=float, shape=<>, shared_name='b'}\nh = right(a, b)\n",
           "w = AssignVariableOp(twin, x)\n", kReadAfter),
       {"b"}},
      {"y = left(a, b)", {"a"}},
  };
  for (const auto& [nodes, kept] : cases) {
    SCOPED_TRACE(nodes);
    Module module = WithVariables(Cat(kFunctions, nodes));
    ASSERT_OK_AND_ASSIGN(const FreezeResult result, FreezeY(module));
    EXPECT_EQ(result.kept, kept);
    EXPECT_EQ(result.num_frozen, 2 - std::ssize(kept));
  }
}

TEST(Freeze, RefsBecomeValuesInsideV1ControlFlow) {
  Module module = test::Parse(R"(
    a = VariableV2() {dtype=float, shape=<>}
    b = VariableV2() {dtype=float, shape=<>}
    p = Placeholder() {dtype=bool}
    arm = RefSwitch(a, p)
    ready = IsVariableInitialized(arm:1)
    y = AssignAdd(b, arm:1, ^ready))");
  ModelState state = TwoVariables();
  state.restore_op = "save/restore_all";
  ASSERT_OK(FreezeY(module, state));
  EXPECT_TRUE(test::Matches(module, R"(
    a = Const() {value=float<>[1]}
    b = VariableV2() {dtype=float, shape=<>}
    p = Placeholder() {dtype=bool}
    arm = Switch(a, p)
    ready/pivot = Identity(arm:1)
    ready = Const(^ready/pivot) {value=bool<>[true]}
    y = AssignAdd(b, arm:1, ^ready)
    b/saved_value = Const() {value=float<>[2]}
    b/restore = Assign(b, b/saved_value) {validate_shape=false}
    save/restore_all = NoOp(^b/restore) pinned)"));
}

TEST(Freeze, TheInitOpRestoresFirstAndServingNever) {
  Module module = WithVariables(R"(
    table = MutableHashTableV2() {key_dtype=int64, value_dtype=float}
    local = VarHandleOp() {dtype=float, shape=<>, shared_name='local'}
    start = ReadVariableOp(a) {dtype=float}
    local/Assign = AssignVariableOp(local, start)
    warm_up = AssignAddVariableOp(b, start)
    setup = NoOp(^warm_up) pinned
    size = LookupTableSizeV2(table)
    other = ReadVariableOp(local) {dtype=float}
    y = ReadVariableOp(b, ^size, ^other) {dtype=float})");
  ModelState state = TwoVariables("setup");
  state.saved_state.push_back(
      Saved("table", {Tensor::Vector<int64_t>({4}), Tensor::Vector({0.5f})}));
  ASSERT_OK_AND_ASSIGN(const FreezeResult result, FreezeY(module, state));
  EXPECT_EQ(result.init_op, "setup");
  EXPECT_EQ(OpOf(module, "a"), Op::kConst);
  EXPECT_EQ(OpOf(module, "table/restore"), Op::kLookupTableImportV2);
  EXPECT_THAT(WaitsFor(module, "setup"),
              testing::ElementsAre("warm_up", "local/Assign", "b/restore", "table/restore"));
  EXPECT_THAT(WaitsFor(module, "warm_up"), testing::ElementsAre("b/restore"));
  EXPECT_THAT(WaitsFor(module, "y"), testing::ElementsAre("size", "other"));
}

TEST(Freeze, HidesTheRankOfADenseTablesBuckets) {
  Module module = test::Parse(R"(
    key = Const() {value=int64<>[-1]}
    table = MutableDenseHashTableV2(key, key) {value_dtype=float}
    y = LookupTableSizeV2(table))");
  ASSERT_OK(FreezeY(module, {{Saved("table", {Tensor::Of<int64_t>({2, 1}, {-1, 4}),
                                              Tensor::Of<float>({2, 1}, {0, 1})})}}));
  const Node& keys = *module.main().Find("table/restore")->input(1).node;
  EXPECT_EQ(keys.op(), Op::kPlaceholderWithDefault);
  EXPECT_FALSE(keys.attr("shape").shape().has_rank());
}

constexpr std::string_view kSum = R"(
  first = ReadVariableOp(a) {dtype=float}
  second = ReadVariableOp(b) {dtype=float}
  y = AddV2(first, second)
)";

TEST(Freeze, LeavesTheVariablesOfTheConfigAlone) {
  Module module = WithVariables(kSum);
  ASSERT_OK_AND_ASSIGN(const FreezeResult result,
                       Freeze(module, TwoVariables(), {.fetches = {{"y"}}, .variables = {{"b"}}}));
  EXPECT_EQ(OpOf(module, "a"), Op::kConst);
  EXPECT_EQ(OpOf(module, "b"), Op::kVarHandleOp);
  EXPECT_EQ(result.init_op, "");
}

TEST(Freeze, TakesItsFetchesFromAnInitializedGraph) {
  Module module = WithVariables(Cat(kSum, "out = _Retval(first) {index=0}"));
  ASSERT_OK_AND_ASSIGN(const FreezeResult result,
                       Freeze(module, TwoVariables(), {.feeds = {{"replaced_by_an_argument"}}}));
  EXPECT_EQ(result.num_frozen, 1);
  EXPECT_EQ(module.main().Find("y"), nullptr);
}

TEST(Freeze, RefusesToGuess) {
  const auto freeze = [](const ModelState& state, const Config& config = {.fetches = {{"y"}}}) {
    Module module = WithVariables(Cat(kSum, "a/Assign = AssignVariableOp(a, second)"));
    return Freeze(module, state, config).status();
  };
  EXPECT_ERROR(freeze(TwoVariables(), {}), "needs a fetch");
  EXPECT_ERROR(freeze(TwoVariables(), {.fetches = {{"firs"}}}), "did you mean 'first'");
  EXPECT_ERROR(freeze({}), "'a'", "checkpoint");
  EXPECT_ERROR(freeze({{Saved("a", {Tensor::Scalar(1.0f)})}}), "'b'", "no saved value");
  EXPECT_ERROR(freeze({{Saved("a", {Tensor::Scalar(1)})}}), "'a'", "float", "int32");
  EXPECT_ERROR(freeze({{Saved("a", {})}}), "'a'", "0 saved values");
}

TEST(EmbedSavedState, FillsEveryVariableAndDropsNothing) {
  Module module = WithVariables(kSum);
  ASSERT_OK_AND_ASSIGN(const FreezeResult result, EmbedSavedState(module, TwoVariables()));
  EXPECT_THAT(WaitsFor(module, result.init_op), testing::ElementsAre("a/restore", "b/restore"));
  EXPECT_EQ(OpOf(module, "first"), Op::kReadVariableOp);
  EXPECT_THAT(WaitsFor(module, "first"), testing::IsEmpty());
}

}  // namespace
}  // namespace graft
