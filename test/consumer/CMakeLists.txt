# A project of a user's, which check.sh builds outside the checkout. It gets graft from
# GRAFT_GIT_URL if that is set, and otherwise from an installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(GRAFT_GIT_URL)
  find_package(absl CONFIG REQUIRED)
  include(FetchContent)
  FetchContent_Declare(graft GIT_REPOSITORY "${GRAFT_GIT_URL}" GIT_TAG "${GRAFT_GIT_TAG}")
  FetchContent_MakeAvailable(graft)

  get_directory_property(leaked_options COMPILE_OPTIONS)
  if(leaked_options OR CMAKE_CXX_STANDARD OR CMAKE_UNITY_BUILD OR TARGET graft OR TARGET ir_test)
    message(FATAL_ERROR "graft changed its parent project")
  endif()
else()
  find_package(graft 0.1 REQUIRED COMPONENTS segmentation saved_model)
endif()

add_compile_options(-fno-exceptions -fno-rtti -Wall -Wextra -Wno-missing-field-initializers -Werror)

add_executable(five_passes five_passes.cc)
target_link_libraries(five_passes PRIVATE graft::graft)

add_executable(own_ops own_ops.cc)
target_link_libraries(own_ops PRIVATE graft::segmentation graft::eliminate)

# Only position-independent archives link into a shared library.
add_library(plugin SHARED fusion_pass.cc)
target_link_libraries(plugin PRIVATE graft::graft)
