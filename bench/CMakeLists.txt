find_package(benchmark CONFIG REQUIRED)

add_executable(graft_bench
  command_bench.cc io_bench.cc ir_bench.cc main.cc models.cc pass_bench.cc)
target_link_libraries(graft_bench PRIVATE graft::graft graft::saved_model benchmark::benchmark)
target_compile_definitions(graft_bench PRIVATE
  GRAFT_COMMAND="$<TARGET_FILE:graft>" GRAFT_TEST_DATA="${PROJECT_SOURCE_DIR}/test/data")
add_dependencies(graft_bench graft)

if(TARGET graft::compile)
  target_sources(graft_bench PRIVATE compile_bench.cc)
  target_link_libraries(graft_bench PRIVATE graft::compile)
endif()

if(GRAFT_BUILD_TESTS)
  # Each benchmark once at its smallest size, to show that it still runs.
  add_test(NAME benchmarks
           COMMAND graft_bench --seed=1 --benchmark_min_time=0 "--benchmark_filter=/100(/|$)|^[^/]*$")
endif()
