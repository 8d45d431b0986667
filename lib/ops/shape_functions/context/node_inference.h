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

// What a node's operation and the facts of its inputs do not tell. It is worked out when asked.
class Surroundings {
 public:
  virtual const Node& Producer(Output output) = 0;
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

// Sets `facts` to a tensor's shape and value. It must outlive the pool.
void DescribeTensor(const Tensor& tensor, SymbolPool& pool, Facts& facts);

}  // namespace graft::internal
