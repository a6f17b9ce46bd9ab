# A wheel puts this into its environment's lib/cmake, where CMake looks if the environment is active. The install itself
# is inside the Python package.
file(GLOB saltus_packaged_configs
  ${CMAKE_CURRENT_LIST_DIR}/../../python3*/*-packages/saltus/lib/cmake/saltus/saltus-config.cmake)
if(NOT saltus_packaged_configs)
  set(saltus_FOUND FALSE)
  set(saltus_NOT_FOUND_MESSAGE "set CMAKE_PREFIX_PATH to what saltus.install_prefix() gives in Python")
  return()
endif()
list(GET saltus_packaged_configs 0 saltus_packaged_config)
include(${saltus_packaged_config})
