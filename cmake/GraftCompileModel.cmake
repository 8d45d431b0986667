# graft_compile_model(<target> MODEL <file or folder>
#                     [CONFIG <file> | SIGNATURE <name>] [FEEDS <feed>...] [FETCHES <tensor>...]
#                     [ENTRY_POINT <name>] [CLASS_NAME <name>]
#                     [TRIPLE <triple>] [CPU <cpu>] [FEATURES <features>] [OPTIONS <flag>...])
#
# Defines a static library that holds the compiled model. Whoever links it includes "<target>.h".
# When cross-compiling, set GRAFT_COMPILE_EXECUTABLE to a graft-compile that runs on the build
# machine. See docs/compile.md.
function(graft_compile_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg ""
    "MODEL;CONFIG;SIGNATURE;ENTRY_POINT;CLASS_NAME;TRIPLE;CPU;FEATURES" "FEEDS;FETCHES;OPTIONS")
  if(NOT arg_MODEL OR arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "graft_compile_model(${target}) needs a MODEL and a value for each keyword. "
                        "Not understood: ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()

  if(GRAFT_COMPILE_EXECUTABLE)
    set(compiler "${GRAFT_COMPILE_EXECUTABLE}")
  elseif(TARGET graft::graft-compile)
    set(compiler "$<TARGET_FILE:graft::graft-compile>")
  else()
    message(FATAL_ERROR "graft_compile_model(${target}): this graft was built without LLVM")
  endif()

  if(NOT arg_ENTRY_POINT)
    string(MAKE_C_IDENTIFIER "${target}" arg_ENTRY_POINT)
  endif()
  if(CMAKE_CROSSCOMPILING AND NOT arg_TRIPLE)
    # Clang is told its target, and GCC's shows in where its libraries are.
    set(triples ${CMAKE_CXX_COMPILER_TARGET} ${CMAKE_C_COMPILER_TARGET} ${CMAKE_LIBRARY_ARCHITECTURE})
    list(POP_FRONT triples arg_TRIPLE)
    if(NOT arg_TRIPLE)
      message(FATAL_ERROR "graft_compile_model(${target}) needs a TRIPLE to cross-compile")
    endif()
  endif()

  cmake_path(ABSOLUTE_PATH arg_MODEL)
  set(inputs "${arg_MODEL}")
  if(IS_DIRECTORY "${arg_MODEL}")
    file(GLOB inputs CONFIGURE_DEPENDS "${arg_MODEL}/saved_model.*" "${arg_MODEL}/variables/*")
  endif()
  if(arg_CONFIG)
    cmake_path(ABSOLUTE_PATH arg_CONFIG)
    list(APPEND inputs "${arg_CONFIG}")
  endif()

  set(keywords CONFIG SIGNATURE FEEDS FETCHES ENTRY_POINT CLASS_NAME TRIPLE CPU FEATURES)
  set(names config signature feed fetch entry-point class-name
            target-triple target-cpu target-features)
  set(flags "")
  foreach(keyword name IN ZIP_LISTS keywords names)
    foreach(value IN LISTS arg_${keyword})
      list(APPEND flags "--${name}=${value}")
    endforeach()
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.graft")
  set(object "${folder}/${target}.o")
  set(header "${folder}/${target}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${object}" "${header}"
    COMMAND "${compiler}" "${arg_MODEL}" ${flags} ${arg_OPTIONS}
            "--out-object=${object}" "--out-header=${header}"
    DEPENDS "${compiler}" ${inputs}
    COMMENT "Compiling the model ${target}"
    VERBATIM)

  add_library(${target} STATIC "${object}" "${header}")
  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${target} INTERFACE m)
endfunction()
