# graft-compile is a program of its own, so that `graft` never links LLVM and starts at once.

add_executable(graft-compile compile_command.cc main.cc progress.cc)
add_executable(graft::graft-compile ALIAS graft-compile)
target_include_directories(graft-compile PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(graft-compile
  PRIVATE graft::compile graft::freeze graft::init_graph graft::model_input Threads::Threads)
