// What connects a ShapeContext to the refiner that runs it.
#pragma once

#include <span>
#include <string>

#include "graft/ops/shape_context.h"
#include "ir/fact_table.h"
#include "ops/shape_functions/context/symbol_pool.h"

namespace graft::internal {

// The elements of an integer or bool tensor are tracked one by one if there are at most this many.
inline constexpr int kMaxTrackedElements = 64;

// What is costly to know about a graph, and so is worked out only when asked.
class Surroundings {
 public:
  // Null unless `output` is a constant that is cheap to compute.
  virtual const Tensor* Evaluate(Output output) = 0;
  // Whether every run of the graph runs `node`, so that what it requires holds throughout.
  virtual bool AlwaysRuns(const Node& node) = 0;

 protected:
  ~Surroundings() = default;
};

struct NodeInference {
  ShapeContext ContextOf(const Node& node) { return {node, *this, error}; }

  std::span<Facts> outputs;
  const FactTable& table;
  SymbolPool& pool;
  Surroundings& surroundings;
  int graph_version;
  std::string error = {};  // Empty unless the shape function failed.
};

// Like ShapeContext::FromSpec(), but outside functions a named size is the symbol of that name.
Dims DeclaredShape(ShapeContext& c, const ShapeSpec& spec);

constexpr bool HasIntegerElements(DataType dtype) {
  return IsInteger(dtype) || dtype == DataType::kBool;
}

// A tensor's shape and value. It must outlive the pool.
Facts FactsOfTensor(const Tensor& tensor, SymbolPool& pool);

}  // namespace graft::internal
