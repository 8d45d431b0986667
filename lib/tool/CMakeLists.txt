if(NOT TARGET graft::saved_model)
  message(FATAL_ERROR "The graft command needs LevelDB and ISA-L. Install them, or set GRAFT_BUILD_TOOL=OFF.")
endif()
find_path(GRAFT_CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(GRAFT_RAPIDJSON_INCLUDE_DIR rapidjson/writer.h REQUIRED)

graft_component(tool/model_input PUBLIC graft::saved_model graft::freeze PRIVATE absl::cord)
target_include_directories(graft_model_input SYSTEM PUBLIC "$<BUILD_INTERFACE:${GRAFT_CLI11_INCLUDE_DIR}>")

graft_component(tool/command PUBLIC graft::graft PRIVATE graft::model_input)
target_include_directories(graft_command SYSTEM PRIVATE "${GRAFT_RAPIDJSON_INCLUDE_DIR}")
target_compile_definitions(graft_command PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")

add_executable(graft main.cc)
set_target_properties(graft PROPERTIES EXPORT_NAME graft-tool)
target_link_libraries(graft PRIVATE graft::command)
if(GRAFT_STATIC_DEPENDENCIES AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(graft PRIVATE $<$<CONFIG:Release>:-static-libstdc++ -static-libgcc -Wl,--gc-sections>)
endif()
