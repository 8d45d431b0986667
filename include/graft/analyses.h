// Facts about graphs, worked out on demand and kept until the graph changes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "graft/ir/module.h"
#include "graft/support/status.h"

namespace graft {

class Analyses;

// Makes a type an analysis. Either give it these two members or specialise this.
template <typename Result>
struct AnalysisTraits {
  // Whether it reads the functions that the graph calls, so that an edit to those outdates it too.
  static constexpr bool kLooksIntoFunctions = Result::kLooksIntoFunctions;
  static absl::StatusOr<Result> Compute(const Graph& graph, Analyses& analyses) {
    return Result::Compute(graph, analyses);
  }
};

// A cache of results by type and graph. It serves one module, must not outlive it, and is not
// thread-safe.
class Analyses {
 public:
  template <typename Result>
  using Computation = std::function<absl::StatusOr<Result>(const Graph&, Analyses&)>;

  Analyses();
  Analyses(Analyses&& other) noexcept;
  Analyses& operator=(Analyses&& other) noexcept;
  ~Analyses();

  // The result for the graph as it is now, computed unless a current one is cached. It stays
  // readable through later edits, until DropOutdated(), which a PassManager calls between passes.
  template <typename Result>
  absl::StatusOr<const Result*> Get(const Graph& graph) {
    using Traits = AnalysisTraits<Result>;
    GRAFT_ASSIGN_OR_RETURN(const void* result,
                           GetErased(&kKey<Result>, graph, Traits::kLooksIntoFunctions,
                                     Erase<Result>(Traits::Compute)));
    return static_cast<const Result*>(result);
  }

  // From now on a Result is computed this way, such as with other options.
  template <typename Result>
  void Define(Computation<Result> compute) {
    DefineErased(&kKey<Result>, Erase<Result>(std::move(compute)));
  }

  // Frees the results that newer ones have replaced.
  void DropOutdated();

 private:
  using ErasedComputation = Computation<std::shared_ptr<const void>>;
  struct State;

  // Its address stands for the type, without RTTI.
  template <typename Result>
  static inline char kKey = 0;

  template <typename Result, typename Compute>
  static ErasedComputation Erase(Compute compute) {
    return
        [compute = std::move(compute)](
            const Graph& graph, Analyses& analyses) -> absl::StatusOr<std::shared_ptr<const void>> {
          GRAFT_ASSIGN_OR_RETURN(Result result, compute(graph, analyses));
          return std::make_shared<const Result>(std::move(result));
        };
  }

  absl::StatusOr<const void*> GetErased(const void* key, const Graph& graph,
                                        bool looks_into_functions,
                                        const ErasedComputation& by_default);
  void DefineErased(const void* key, ErasedComputation compute);

  std::unique_ptr<State> state_;
};

}  // namespace graft
