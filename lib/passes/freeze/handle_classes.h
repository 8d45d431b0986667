// Which handles of a graph may be the same variable, and whether anything does more than read it.
//
// A handle is an output of resource or ref type. Two are in one class if a node, or a function that
// it runs, may pass one on as the other. A function is summed up once, by the classes of its
// arguments and results, and the summary is applied at each call. So a function that reads its
// argument does not tie together the variables of different calls. Nearly linear in the module.
#pragma once

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graft/analysis/union_find.h"
#include "graft/ir/graph.h"

namespace graft::freeze {

// What a node does with the handles that it takes.
enum class Role { kForwards, kReads, kCalls, kOther };
Role RoleOf(const Node& node);

// For each argument of a function and then each result.
struct Position {
  int first_of_class = -1;  // The first position in its class, or -1 if it is no handle.
  bool must_stay = false;
};
using Summaries = absl::flat_hash_map<const Graph*, std::vector<Position>>;

class HandleClasses {
 public:
  // `summaries` has every function that `graph` calls.
  static absl::StatusOr<HandleClasses> Find(const Graph& graph, const Summaries& summaries);
  absl::StatusOr<std::vector<Position>> Summarize(const Graph& body);

  void Join(Output a, Output b) { classes_.Union(Element(a), Element(b)); }
  // The class is written, escapes, or may be something other than a variable of the top level.
  void MakeStay(Output handle) { classes_.PropertyOf(Element(handle)).must_stay = true; }
  bool MustStay(Output handle) { return classes_.PropertyOf(Element(handle)).must_stay; }

  // The class becomes values of this type. Fails if it was given another.
  absl::Status Freeze(Output handle, DataType dtype);
  // kUnknown unless `output` is a handle whose class is frozen.
  DataType FrozenType(Output output);

 private:
  struct Class {
    friend std::optional<Class> Merge(Class a, Class b) {
      return Class{a.must_stay || b.must_stay};
    }

    bool must_stay = false;
    DataType frozen_type = DataType::kUnknown;
  };

  int Element(Output handle);
  absl::Status Visit(const Node& node, const Summaries& summaries);
  absl::Status VisitCall(const Node& call, const Summaries& summaries);

  absl::flat_hash_map<Output, int> elements_;
  UnionFind<Class> classes_;
};

}  // namespace graft::freeze
