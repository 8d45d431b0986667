cmake_minimum_required(VERSION 3.25)
project(graft VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Transforms TensorFlow graphs without TensorFlow")

option(GRAFT_BUILD_TOOL "Build the graft command" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_COMPILER "Build graft::compile if LLVM is found" OFF)
option(GRAFT_BUILD_TESTS "Build the tests and the examples" OFF)
option(GRAFT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(GRAFT_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Toolchain)
include(Dependencies)
include(Components)

add_subdirectory(proto)
add_subdirectory(lib)

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
