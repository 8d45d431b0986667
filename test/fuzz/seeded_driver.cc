// Usage: <name>_fuzzer ROUNDS [FIRST]. A round depends only on its number, so a fault that round N
// shows can be had again with `1 N`.
#include <algorithm>
#include <filesystem>
#include <vector>

#include "fuzz/fuzz.h"
#include "graft/io/file.h"

namespace graft::fuzz {
namespace {

std::vector<std::string> Seeds() {
  const std::filesystem::directory_iterator folder(GRAFT_TEST_DATA "/graphs");
  std::vector<std::string> seeds;
  for (const auto& file : folder) seeds.emplace_back(ReadFile(file.path()).value().bytes);
  std::ranges::sort(seeds);
  return seeds;
}

std::string InputOf(uint64_t round, const std::vector<std::string>& seeds) {
  std::mt19937_64 random(round);
  if (!TakesGraphs()) {
    std::string noise(512, '\0');
    std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
    return noise;
  }
  std::string input = MutateGraphDef(seeds[round % seeds.size()], random).value();
  if (random() % 4 != 0 || input.empty()) return input;
  for (uint64_t count = 1 + (random() % 3); count > 0; --count) {
    const size_t at = random() % input.size();
    input[at] = static_cast<char>(random());
  }
  if (random() % 4 == 0) input.resize(random() % input.size());
  return input;
}

}  // namespace
}  // namespace graft::fuzz

int main(int argc, char** argv) {
  graft::fuzz::Require(argc == 2 || argc == 3, "the arguments are ROUNDS [FIRST]");
  const uint64_t first = argc == 3 ? std::strtoull(argv[2], nullptr, 10) : 0;
  const uint64_t end = first + std::strtoull(argv[1], nullptr, 10);
  const std::vector<std::string> seeds = graft::fuzz::Seeds();
  for (uint64_t round = first; round < end; ++round) {
    std::fprintf(stderr, "\rround %s ", std::to_string(round).c_str());
    graft::fuzz::Try(graft::fuzz::InputOf(round, seeds));
  }
}
