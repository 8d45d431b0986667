cmake_minimum_required(VERSION 3.25)
project(compiled_model LANGUAGES CXX)

if(NOT COMMAND graft_compile_model)
  find_package(graft REQUIRED)
endif()

graft_compile_model(xor_net MODEL xor.pbtxt FEEDS "bits=float[4,2]" FETCHES answer)

add_executable(example_compiled_model main.cc)
target_link_libraries(example_compiled_model PRIVATE xor_net)
