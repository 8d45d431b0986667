graft_test(compile/backend graft::optimize graft::plan ${CMAKE_DL_LIBS})
graft_test(compile/lower)
graft_test(compile/compile_graph graft::evaluator graft::init_graph ${CMAKE_DL_LIBS})

foreach(test IN ITEMS backend_test compile_graph_test)
  if(TARGET ${test})
    target_compile_definitions(${test} PRIVATE GRAFT_TEST_CC="${CMAKE_C_COMPILER}")
  endif()
endforeach()
