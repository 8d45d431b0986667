# Shared by graft's own build and its installed package.

find_package(Threads REQUIRED)
if(NOT TARGET absl::status)
  find_package(absl CONFIG REQUIRED)
endif()
if(NOT TARGET protobuf::libprotobuf)
  # Current releases come with a package file. Debian's does not, and needs CMake's own module.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE REQUIRED)
  endif()
endif()
if(NOT TARGET leveldb::leveldb)
  find_package(leveldb CONFIG QUIET)  # This and ISA-L are only for graft::saved_model.
endif()
if(NOT TARGET ISAL::isal)
  find_library(GRAFT_ISAL_LIBRARY isal)
  find_path(GRAFT_ISAL_INCLUDE_DIR isa-l/crc.h)
  if(GRAFT_ISAL_LIBRARY AND GRAFT_ISAL_INCLUDE_DIR)
    add_library(ISAL::isal UNKNOWN IMPORTED)
    set_target_properties(ISAL::isal PROPERTIES IMPORTED_LOCATION "${GRAFT_ISAL_LIBRARY}"
                          INTERFACE_INCLUDE_DIRECTORIES "${GRAFT_ISAL_INCLUDE_DIR}")
  endif()
endif()
