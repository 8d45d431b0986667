// Copies of functions with their arguments and results in another order.
#pragma once

#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft::rearranging {

// For each new position, the old one. What it does not list is dropped.
using Order = std::vector<int>;

// The other way round: for each of `size` old positions the new one, or -1.
std::vector<int> Positions(const Order& order, size_t size);
bool KeepsEverything(const Order& order, size_t size);

// Reorders the list of shapes in attribute `name`, or erases it if it does not have `size` of them.
void ReorderShapes(AttrList& attrs, std::string_view name, const Order& order, size_t size);

class Clones {
 public:
  explicit Clones(Module& module) : module_(module) {}

  // The function of `body` itself if nothing changes. Equal requests share one clone.
  absl::StatusOr<const Function*> Get(const Graph& body, const Order& arguments,
                                      const Order& results);

 private:
  Module& module_;
  absl::flat_hash_map<std::tuple<const Graph*, Order, Order>, const Function*> clones_;
};

}  // namespace graft::rearranging
