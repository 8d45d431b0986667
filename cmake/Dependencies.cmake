# Finds what graft links. A parent project's targets are used where they exist.

include("${CMAKE_CURRENT_LIST_DIR}/GraftFindDependencies.cmake")

# Points each imported shared library at the archive beside it, if there is one. The command then
# starts without loading dozens of libraries.
function(graft_prefer_archives)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(configurations ${target} IMPORTED_CONFIGURATIONS)
    list(TRANSFORM configurations PREPEND IMPORTED_LOCATION_)
    foreach(property IN LISTS configurations ITEMS IMPORTED_LOCATION)
      get_target_property(location ${target} ${property})
      string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive "${location}")
      if(EXISTS "${archive}")
        set_target_properties(${target} PROPERTIES ${property} "${archive}")
      endif()
    endforeach()
  endforeach()
endfunction()

if(GRAFT_STATIC_DEPENDENCIES)
  # LevelDB's package names Snappy only as -lsnappy, which a target of that name replaces.
  find_library(GRAFT_SNAPPY_ARCHIVE libsnappy.a)
  if(GRAFT_SNAPPY_ARCHIVE AND NOT TARGET snappy)
    add_library(snappy STATIC IMPORTED)
    set_target_properties(snappy PROPERTIES IMPORTED_LOCATION "${GRAFT_SNAPPY_ARCHIVE}")
  endif()
  graft_prefer_archives()
endif()
