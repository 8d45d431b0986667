# What the compiler's tests share, such as running an object file in this process.
file(GLOB helper_sources CONFIGURE_DEPENDS helpers/*.cc)
if(helper_sources)
  add_library(graft_compile_test_support STATIC ${helper_sources})
  target_include_directories(graft_compile_test_support SYSTEM PRIVATE ${GRAFT_LLVM_INCLUDE_DIRS})
  target_link_libraries(graft_compile_test_support
    PUBLIC graft_test_support graft::optimize graft::emit PRIVATE LLVM)
else()
  add_library(graft_compile_test_support INTERFACE)
endif()

graft_test(compile/program)
graft_test(compile/optimize graft_compile_test_support)
graft_test(compile/plan graft::optimize)
graft_test(compile/emit graft_compile_test_support)
graft_test(compile/lower)
graft_test(compile/compile_graph graft_compile_test_support graft::evaluator graft::init_graph)
