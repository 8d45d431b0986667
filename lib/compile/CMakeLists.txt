# The optional component graft::compile. Only `emit` sees LLVM.

include("${PROJECT_SOURCE_DIR}/cmake/GraftCompileModel.cmake")

find_package(LLVM 19.1 CONFIG QUIET HINTS /usr/lib/llvm-19)
if(NOT LLVM_FOUND)
  message(STATUS "LLVM 19 was not found: building without graft::compile")
  return()
endif()

graft_component(compile/program PUBLIC graft::ir absl::flat_hash_map)
graft_component(compile/optimize PUBLIC graft::program)
graft_component(compile/plan PUBLIC graft::program)
graft_component(compile/emit PUBLIC graft::optimize graft::plan PRIVATE LLVM)
graft_component(compile/backend PUBLIC graft::program PRIVATE graft::emit)
target_include_directories(graft_emit SYSTEM PUBLIC "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")

graft_component(compile/lower
  PUBLIC graft::program
  PRIVATE graft::evaluator graft::geometry graft::shape_functions graft::const_analysis)
graft_component(compile/compile_graph
  PUBLIC graft::ir
  PRIVATE graft::lower graft::backend)

add_library(graft_compile INTERFACE)
add_library(graft::compile ALIAS graft_compile)
set_target_properties(graft_compile PROPERTIES EXPORT_NAME compile)
target_link_libraries(graft_compile INTERFACE graft::compile_graph)

if(GRAFT_BUILD_TOOL)
  add_subdirectory(../tool/compile tool)
endif()
