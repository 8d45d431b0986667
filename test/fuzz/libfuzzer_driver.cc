#include <algorithm>

#include "fuzz/fuzz.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graft::fuzz::Try({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::mt19937_64 random(seed);
  if (graft::fuzz::TakesGraphs() && random() % 3 != 0) {
    const auto graph = graft::fuzz::MutateGraphDef({reinterpret_cast<char*>(data), size}, random);
    if (graph && !graph->empty() && graph->size() <= max_size) {
      std::ranges::copy(*graph, data);
      return graph->size();
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
