#include "models.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <random>
#include <vector>

#include "graft/ir/builder.h"
#include "graft/ir/text_form.h"
#include "graft/support/status.h"

namespace graft::bench {
namespace {

constexpr int kWidth = 16;

class ModelWriter : public Builder {
 public:
  ModelWriter(Module& module, int64_t nodes)
      : Builder(module.main()), graph_(module.main()), nodes_(nodes) {}

  Output Input() { return Placeholder("x", DataType::kFloat, {-1, 4, kWidth}); }
  bool WantsMore() const { return status().ok() && std::cmp_less(graph_.num_nodes(), nodes_); }
  void Finish(Output result) {
    Identity("out", result);
    Check(status());
  }

  size_t Below(size_t limit) { return random_() % limit; }
  Output Weights(const Sizes& sizes) {
    TensorBuffer buffer(DataType::kFloat, sizes);
    for (float& value : buffer.elements<float>())
      value = std::normal_distribution<float>(0, 0.1F)(random_);
    return Const("weights", std::move(buffer).Finish());
  }
  Output Ints(std::initializer_list<int32_t> values) {
    return Const("ints", Tensor::Vector(values));
  }
  Output Int(int32_t value) { return Const("int", Tensor::Scalar(value)); }

 private:
  const Graph& graph_;
  int64_t nodes_;
  std::mt19937 random_{seed};
};

Output DenseBlock(ModelWriter& w, Output x) {
  constexpr Op kActivations[] = {Op::kRelu, Op::kRelu, Op::kTanh, Op::kErf};
  const Output batch =
      w.Add("batch", Op::kStridedSlice,
            {w.Add("shape", Op::kShape, {x}), w.Ints({0}), w.Ints({1}), w.Ints({1})},
            {{"shrink_axis_mask", 1}});
  Output rows = w.Add("rows", Op::kReshape, {x, w.Ints({-1, kWidth})});
  for (size_t layers = 1 + w.Below(3); layers > 0; --layers) {
    const Output bias = w.Add("scaled", Op::kMul, {w.Weights({kWidth}), w.Weights({})});
    rows = w.Add("product", Op::kMatMul, {rows, w.Weights({kWidth, kWidth})});
    rows = w.Add("activation", kActivations[w.Below(4)],
                 {w.Add("biased", Op::kBiasAdd, {rows, bias})});
  }
  const Output target = w.Add("target", Op::kPack, {batch, w.Int(4), w.Int(kWidth)});
  return w.Add("residual", Op::kAddV2, {x, w.Add("unflattened", Op::kReshape, {rows, target})});
}

Output Conditional(ModelWriter& w, Output x, Output flag) {
  const Output fork = w.Add("switch", Op::kSwitch, {x, flag});
  return w.Add("merge", Op::kMerge,
               {w.Add("else", Op::kNeg, {fork}), w.Add("then", Op::kTanh, {fork.node->output(1)})});
}

// Applies Tanh to `x` for as long as it is empty.
Output Loop(ModelWriter& w, Graph& graph, Output x, Output one) {
  const std::string frame = Cat("frame", graph.id_limit());
  const Output start = w.Add("enter", Op::kEnter, {x}, {{"frame_name", frame}});
  const Output limit =
      w.Add("limit", Op::kEnter, {one}, {{"frame_name", frame}, {"is_constant", true}});
  const Output value = w.Add("merge", Op::kMerge, {start, start});
  const Output more = w.Add("more", Op::kLess, {w.Add("size", Op::kSize, {value}), limit});
  const Output fork = w.Add("switch", Op::kSwitch, {value, w.Add("cond", Op::kLoopCond, {more})});
  graph.SetInput(
      *value.node, 1,
      w.Add("next", Op::kNextIteration, {w.Add("body", Op::kTanh, {fork.node->output(1)})}));
  return w.Add("exit", Op::kExit, {fork});
}

}  // namespace

Module Network(int64_t nodes) {
  Module module;
  ModelWriter w(module, nodes);
  Output last = w.Input();
  while (w.WantsMore()) last = DenseBlock(w, last);
  w.Finish(last);
  return module;
}

Module Tangle(int64_t nodes) {
  Module module;
  ModelWriter w(module, nodes);
  std::vector<Output> values = {w.Input()};
  while (w.WantsMore()) {
    const Op op = w.Below(10) == 0 ? Op::kAtan2 : Op::kMaximum;
    const Output near = values[values.size() - 1 - w.Below(std::min<size_t>(values.size(), 2))];
    const Output far = w.Below(8) == 0 ? near : values[w.Below(values.size())];
    values.push_back(w.Add("n", op, {near, far}));
  }
  w.Finish(values.back());
  return module;
}

Module V1ControlFlow(int64_t nodes) {
  Module module;
  ModelWriter w(module, nodes);
  Output last = w.Input();
  const Output one = w.Int(1);
  const Output flag = w.Add("flag", Op::kLess, {one, w.Add("size", Op::kSize, {last})});
  while (w.WantsMore()) {
    last =
        w.Add("abs", Op::kAbs,
              {w.Below(2) == 0 ? Conditional(w, last, flag) : Loop(w, module.main(), last, one)});
  }
  w.Finish(last);
  return module;
}

Module Calls(int64_t nodes) {
  Module module = Checked(ParseModule(R"(
    func more(v: resource, x: float) {
      flag = VarIsInitializedOp(v)
      return flag
    }
    func step(v: resource, x: float) {
      read = ReadVariableOp(v) {dtype=float}
      y = Mul(x, read)
      return v, y
    }
    func layer(v: resource, x: float) {
      loop = While(v, x) {cond=@more, body=@step}
      return loop:1
    }
  )"));
  ModelWriter w(module, nodes);
  Output last = w.Input();
  const Output variable =
      w.Add("v", Op::kVarHandleOp, {}, {{"dtype", DataType::kFloat}, {"shape", ShapeSpec{kWidth}}});
  const AttrList call = {{"f", FunctionRef{"layer"}}, {"Tout", std::vector{DataType::kFloat}}};
  while (w.WantsMore()) last = w.Add("call", Op::kStatefulPartitionedCall, {variable, last}, call);
  w.Finish(last);
  return module;
}

Config Endpoints(const DimSpec& batch) {
  return {.feeds = {{.tensor = "x", .shape = {batch, 4, kWidth}}}, .fetches = {{"out"}}};
}

bool IsSupported(const Node& node) { return node.op() != Op::kErf && node.op() != Op::kAtan2; }

std::string ScratchPath(std::string_view name) {
  static const struct Folder {
    Folder() { std::filesystem::create_directory(path); }
    ~Folder() { std::filesystem::remove_all(path); }
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / Cat("graft_bench_", getpid());
  } folder;
  return folder.path / name;
}

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << " (seed " << seed << ")\n";
  std::exit(1);
}

void SmallToLarge(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(100)->Arg(10'000)->Arg(300'000)->Unit(benchmark::kMicrosecond);
}

void ReportTimePerNode(benchmark::State& state) {
  using benchmark::Counter;
  state.counters["per_node"] = Counter(static_cast<double>(state.range(0)),
                                       Counter::kIsIterationInvariantRate | Counter::kInvert);
}

}  // namespace graft::bench
