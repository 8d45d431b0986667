# Each <name>_fuzzer.cc is built with a seeded driver, as a quick test for any compiler. In the
# `fuzz` preset libFuzzer drives it instead; see docs/limits.md.
option(GRAFT_LIBFUZZER "Drive the fuzz targets with libFuzzer" OFF)

if(GRAFT_LIBFUZZER)
  add_library(graft_fuzz_driver OBJECT mutator.cc libfuzzer_driver.cc)
  target_link_options(graft_fuzz_driver PUBLIC -fsanitize=fuzzer)
else()
  add_library(graft_fuzz_driver OBJECT mutator.cc seeded_driver.cc)
endif()
target_include_directories(graft_fuzz_driver PUBLIC ..)
target_compile_definitions(graft_fuzz_driver PUBLIC
  GRAFT_TEST_DATA="${PROJECT_SOURCE_DIR}/test/data")
target_link_libraries(graft_fuzz_driver PUBLIC graft::graph_def graft::proto)

# graft_fuzzer(<name> <rounds in the test> [<dependency>...])
function(graft_fuzzer name rounds)
  add_executable(${name}_fuzzer ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzzer PRIVATE graft_fuzz_driver ${ARGN})
  if(NOT GRAFT_LIBFUZZER)
    add_test(NAME ${name}_fuzzer COMMAND ${name}_fuzzer ${rounds})
  endif()
endfunction()

graft_fuzzer(graph_def 500)
graft_fuzzer(passes 500 graft::graft)
if(TARGET graft::saved_model)
  graft_fuzzer(checkpoint 500 graft::saved_model leveldb::leveldb)
endif()
