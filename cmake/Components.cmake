# A component is named by its path, such as analysis/segmentation. Its sources are <path>.cc and
# everything under <path>/, in lib/; its tests are <path>_test.cc and <path>/, in test/.

# graft_component(<path> [PUBLIC <dependency>...] [PRIVATE <dependency>...])
# Defines the static library graft::<last part of path>.
function(graft_component path)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  cmake_path(GET path FILENAME name)
  set(base "${PROJECT_SOURCE_DIR}/lib/${path}")
  file(GLOB single CONFIGURE_DEPENDS "${base}.cc")
  file(GLOB_RECURSE several CONFIGURE_DEPENDS "${base}/*.cc")

  add_library(graft_${name} STATIC ${single} ${several})
  add_library(graft::${name} ALIAS graft_${name})
  set_target_properties(graft_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(graft_${name} PUBLIC cxx_std_20)
  target_include_directories(graft_${name}
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    PRIVATE "${PROJECT_SOURCE_DIR}/lib")
  target_link_libraries(graft_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  set_property(GLOBAL APPEND PROPERTY GRAFT_COMPONENTS ${name})
endfunction()

# graft_test(<path> [<dependency>...])
# Defines <last part of path>_test, which links the component, so a missing dependency shows.
function(graft_test path)
  cmake_path(GET path FILENAME name)
  set(base "${PROJECT_SOURCE_DIR}/test/${path}")
  file(GLOB single CONFIGURE_DEPENDS "${base}_test.cc")
  file(GLOB_RECURSE several CONFIGURE_DEPENDS "${base}/*.cc")

  add_executable(${name}_test ${single} ${several})
  target_link_libraries(${name}_test PRIVATE graft::${name} ${ARGN} graft_test_support)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()
