# Compiler settings. They are scoped to graft's directories, so none reaches a parent project.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # -O3 takes longer to compile and makes graph code no faster.
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  find_program(GRAFT_CCACHE ccache)
  if(GRAFT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${GRAFT_CCACHE}")
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Most of a small file's compile time is headers, which files compiled together read only once.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()

# Position-independent code may still be inlined, and a linker may drop the functions nobody calls.
add_compile_options(-fno-semantic-interposition -fvisibility-inlines-hidden -ffunction-sections -fdata-sections)

add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# Clang 19 blames callers of std::stable_sort for a deprecated call inside libstdc++ 12.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# GCC 12 misjudges Abseil's inlined storage, and takes a source in a unity file for a header.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized;-Wno-subobject-linkage>")
if(GRAFT_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
