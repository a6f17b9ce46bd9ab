# `cmake --install`, the package for find_package(saltus), and CPack. Everything finds its neighbours by relative
# paths, so an install can be moved.
include(CMakePackageConfigHelpers)

add_executable(saltus::cli ALIAS saltus)
set_target_properties(saltus PROPERTIES EXPORT_NAME cli INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(saltus_sdk PROPERTIES EXPORT_NAME saltus INSTALL_RPATH "$ORIGIN")
set_target_properties(saltus_core PROPERTIES EXPORT_NAME core INSTALL_RPATH "$ORIGIN")
set_target_properties(saltus_jet PROPERTIES EXPORT_NAME jet)

install(TARGETS saltus saltus_sdk saltus_core saltus_jet EXPORT saltus RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
set_target_properties(saltus_ceres PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS saltus_ceres LIBRARY DESTINATION lib)
if(TARGET saltus_mpi)
  set_target_properties(saltus_mpi PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS saltus_mpi LIBRARY DESTINATION lib OPTIONAL)
endif()
install(DIRECTORY framework/include/ sdk/include/ DESTINATION include)
install(DIRECTORY docs DESTINATION share/doc/saltus PATTERN site EXCLUDE)
install(FILES LICENSE CHANGELOG.md DESTINATION share/doc/saltus)
# Beside docs, since each links to the other.
install(DIRECTORY examples DESTINATION share/doc/saltus
        REGEX "/examples/(run|CMakeLists.txt)$|/(build|__pycache__)$" EXCLUDE)

# A program written against one release works with every later one.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/saltus-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(EXPORT saltus NAMESPACE saltus:: FILE saltus-targets.cmake DESTINATION lib/cmake/saltus)
install(FILES sdk/cmake/saltus-config.cmake sdk/cmake/saltus_add_plugin.cmake
              ${PROJECT_BINARY_DIR}/package/saltus-config-version.cmake
        DESTINATION lib/cmake/saltus)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME saltus-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
