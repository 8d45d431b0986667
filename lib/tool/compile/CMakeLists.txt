# graft-compile is a program of its own, so that `graft` never links LLVM and starts at once.

file(GLOB sources CONFIGURE_DEPENDS *.cc)
if(NOT sources)
  return()
endif()
add_executable(graft-compile ${sources})
target_link_libraries(graft-compile PRIVATE graft::compile)
