# One static library for each part, so the linker proves that the parts are independent.

graft_component(support
  PUBLIC absl::status absl::statusor
  PRIVATE absl::strings absl::str_format absl::flat_hash_map absl::flat_hash_set absl::hash)
graft_component(ir PUBLIC graft::support absl::inlined_vector absl::function_ref)

graft_component(ops/geometry PUBLIC graft::ir)
graft_component(ops/evaluator PUBLIC graft::ir PRIVATE graft::geometry)
graft_component(ops/shape_functions PUBLIC graft::ir PRIVATE graft::geometry)

graft_component(io/graph_def PUBLIC graft::ir PRIVATE graft::proto)
graft_component(io/dot PUBLIC graft::ir)

graft_component(analysis/control_contexts PUBLIC graft::ir)
graft_component(analysis/shape_refiner
  PUBLIC graft::shape_functions PRIVATE graft::evaluator graft::control_contexts)
graft_component(analysis/overview PUBLIC graft::ir)
graft_component(analysis/const_analysis PUBLIC graft::ir)
graft_component(analysis/segmentation PUBLIC graft::ir PRIVATE graft::control_contexts)

graft_component(rewrite PUBLIC graft::ir)
graft_component(pass_manager PUBLIC graft::ir)
graft_component(testing PUBLIC graft::pass_manager)

graft_component(passes/functionalize PUBLIC graft::ir PRIVATE graft::control_contexts)
graft_component(passes/init_graph PUBLIC graft::ir PRIVATE graft::functionalize)
graft_component(passes/inline PUBLIC graft::ir PRIVATE graft::control_contexts)
graft_component(passes/rearrange_arguments PUBLIC graft::ir PRIVATE graft::inline)
graft_component(passes/freeze PUBLIC graft::ir)
graft_component(passes/fold_constants
  PUBLIC graft::ir PRIVATE graft::evaluator graft::shape_refiner graft::inline)
graft_component(passes/encapsulate PUBLIC graft::segmentation)
graft_component(passes/eliminate PUBLIC graft::ir)

get_property(components GLOBAL PROPERTY GRAFT_COMPONENTS)
list(TRANSFORM components PREPEND graft:: OUTPUT_VARIABLE targets)
list(REMOVE_ITEM targets graft::proto)
graft_component(passes/builtin_passes PUBLIC ${targets})
# Kept as separate objects, so that a program links only the passes that it adds.
set_target_properties(graft_builtin_passes PROPERTIES UNITY_BUILD OFF)
set_property(GLOBAL PROPERTY GRAFT_CORE_COMPONENTS ${components} builtin_passes)

# Everything above. What follows is optional, since it needs further libraries.
add_library(graft_graft INTERFACE)
add_library(graft::graft ALIAS graft_graft)
set_target_properties(graft_graft PROPERTIES EXPORT_NAME graft)
target_link_libraries(graft_graft INTERFACE graft::builtin_passes)

if(TARGET leveldb::leveldb AND TARGET ISAL::isal)
  graft_component(io/saved_model
    PUBLIC graft::graph_def PRIVATE graft::proto leveldb::leveldb ISAL::isal)
endif()
if(GRAFT_BUILD_TOOL)
  add_subdirectory(tool)
endif()
if(GRAFT_BUILD_COMPILER)
  add_subdirectory(compile)
endif()
