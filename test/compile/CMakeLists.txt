add_library(graft_test_linked_code STATIC helpers/linked_code.cc)
target_link_libraries(graft_test_linked_code PUBLIC graft_test_support PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(graft_test_linked_code PUBLIC GRAFT_TEST_CC="${CMAKE_C_COMPILER}")

graft_test(compile/backend graft::emit graft_test_linked_code)
graft_test(compile/lower)
graft_test(compile/compile_graph graft::init_graph graft_test_interpreter graft_test_linked_code)

# Without these two, the test of cross-compiled code is skipped.
find_program(GRAFT_AARCH64_CC aarch64-linux-gnu-gcc)
find_program(GRAFT_QEMU_AARCH64 NAMES qemu-aarch64 qemu-aarch64-static)
target_compile_definitions(compile_graph_test PRIVATE
  GRAFT_TEST_CXX="${CMAKE_CXX_COMPILER}"
  GRAFT_TEST_AARCH64_CC="${GRAFT_AARCH64_CC}"
  GRAFT_TEST_QEMU_AARCH64="${GRAFT_QEMU_AARCH64}")

if(TARGET graft-compile)
  graft_test(compile/compile graft_test_linked_code)
  target_compile_definitions(compile_test PRIVATE GRAFT_TEST_TOOL="$<TARGET_FILE:graft>")
  add_dependencies(compile_test graft graft-compile)
endif()
