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
  find_package(leveldb CONFIG QUIET)  # Only for graft::saved_model.
endif()
