# A relocatable package for find_package(graft) and pkg-config, and an archive of it from CPack.

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/graft")
get_property(components GLOBAL PROPERTY GRAFT_COMPONENTS)
list(TRANSFORM components PREPEND graft_ OUTPUT_VARIABLE targets)
foreach(other IN ITEMS graft_graft graft_compile graft graft-compile)
  if(TARGET ${other})
    list(APPEND targets ${other})
  endif()
endforeach()

install(TARGETS ${targets} EXPORT graft INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT graft NAMESPACE graft:: FILE graftTargets.cmake DESTINATION "${package_dir}")

configure_package_config_file(cmake/graftConfig.cmake.in graftConfig.cmake
                              INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(graftConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/graftConfig.cmake" "${PROJECT_BINARY_DIR}/graftConfigVersion.cmake"
              cmake/GraftFindDependencies.cmake cmake/GraftCompileModel.cmake
        DESTINATION "${package_dir}")

# pkg-config describes graft::graft. Each component follows what it needs, so a linker wants the
# reverse order.
get_property(archives GLOBAL PROPERTY GRAFT_CORE_COMPONENTS)
list(REVERSE archives)
list(TRANSFORM archives PREPEND -lgraft_)
list(JOIN archives " " pc_libraries)
file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(cmake/graft.pc.in graft.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/graft.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
