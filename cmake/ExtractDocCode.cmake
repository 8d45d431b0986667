# cmake -DROOT=<source folder> -DOUTPUT=<file.cc> -P ExtractDocCode.cmake
#
# Gathers the C++ blocks of the README and the manual into one source file, so that the tests compile
# them. Each page gets a namespace. A block stands at file scope, unless the line before it is
# <!-- given: parameters -->: then it is the body of a function of those that returns a Status.

file(GLOB_RECURSE headers RELATIVE "${ROOT}/include" "${ROOT}/include/*.h")
set(source "#include <iostream>\n#include <map>\n\n#include \"gtest/gtest.h\"\n")
foreach(header IN LISTS headers)
  string(APPEND source "#include \"${header}\"\n")
endforeach()

file(GLOB_RECURSE pages "${ROOT}/docs/*.md")
set(count 0)
foreach(page IN LISTS pages ITEMS "${ROOT}/README.md")
  file(READ "${page}" rest)
  file(RELATIVE_PATH name "${ROOT}" "${page}")
  string(MAKE_C_IDENTIFIER "${name}" namespace)
  string(APPEND source "\nnamespace ${namespace} {\n")
  string(FIND "${rest}" "```cpp\n" start)
  while(start GREATER -1)
    string(SUBSTRING "${rest}" 0 ${start} before)
    math(EXPR start "${start} + 7")
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} block)
    string(REGEX REPLACE "#include [^\n]*\n" "" block "${block}")
    if(before MATCHES "<!-- given:([^\n]*)-->\n+$")
      math(EXPR count "${count} + 1")
      set(block "absl::Status Block${count}(${CMAKE_MATCH_1}) {\n${block}return absl::OkStatus();\n}\n")
    endif()
    string(APPEND source "${block}")
    string(FIND "${rest}" "```cpp\n" start)
  endwhile()
  string(APPEND source "}\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}")
