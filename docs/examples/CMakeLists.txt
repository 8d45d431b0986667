# Each example is a program, and a test that expects a line of its output.
function(graft_example name expected_output)
  add_executable(example_${name} ${name}.cc)
  target_link_libraries(example_${name} PRIVATE graft::graft)
  add_test(NAME example_${name} COMMAND example_${name} ${ARGN}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected_output}")
endfunction()

graft_example(five_passes "top:1 is \\[batch, .*1 of the arguments must be constant.*2 segments"
              classifier.pbtxt classifier.config.pbtxt)
graft_example(fusion_pass "y = _FusedMatMul\\(x, w, b\\)")
graft_example(custom_compiler "kernel .*add\\(.*kernel .*relu\\(.* = NpuLaunch")
graft_example(custom_op "tiles:0 is \\[4\\*batch, 8, 8\\]")
graft_example(own_ops "shader 0: soft crisp\nshader 1: edges out")
if(TARGET graft::command)
  graft_example(custom_tool "checked = Identity" opt classifier.pbtxt --passes strip-checks --print)
  target_link_libraries(example_custom_tool PRIVATE graft::command)
endif()

# The code in the manual has only to compile.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.md")
set(extractor "${PROJECT_SOURCE_DIR}/cmake/ExtractDocCode.cmake")
add_custom_command(OUTPUT manual_code.cc
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -DOUTPUT=manual_code.cc -P "${extractor}"
  DEPENDS ${pages} "${PROJECT_SOURCE_DIR}/README.md" "${extractor}")
add_library(manual_code OBJECT manual_code.cc)
target_link_libraries(manual_code PRIVATE graft::graft)
target_compile_options(manual_code PRIVATE -w -O0)

if(TARGET graft::graft-compile)
  add_subdirectory(compiled_model)
  add_test(NAME example_compiled_model COMMAND example_compiled_model)
  set_tests_properties(example_compiled_model PROPERTIES
    PASS_REGULAR_EXPRESSION "0 xor 0 = 0\n0 xor 1 = 1\n1 xor 0 = 1\n1 xor 1 = 0")
endif()
