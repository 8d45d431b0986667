find_package(CLI11 CONFIG REQUIRED)
find_path(GRAFT_RAPIDJSON_INCLUDE_DIR rapidjson/writer.h REQUIRED)

graft_component(tool/model_input PUBLIC graft::saved_model PRIVATE absl::cord)
graft_component(tool/command
  PUBLIC graft::graft PRIVATE graft::model_input "$<BUILD_INTERFACE:CLI11::CLI11>")
target_include_directories(graft_command SYSTEM PRIVATE "${GRAFT_RAPIDJSON_INCLUDE_DIR}")
target_compile_definitions(graft_command PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")

add_executable(graft main.cc)
target_link_libraries(graft PRIVATE graft::command)
