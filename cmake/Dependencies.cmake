# Finds what graft links. A parent project's targets are used where they exist.

if(NOT TARGET absl::status)
  find_package(absl CONFIG REQUIRED)
endif()
if(NOT TARGET protobuf::libprotobuf)
  find_package(Protobuf REQUIRED)
endif()
find_package(leveldb CONFIG QUIET)
