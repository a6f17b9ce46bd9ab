# find_package(saltus) gives the library saltus::saltus, the program saltus::cli, and saltus_add_plugin().
include(CMakeFindDependencyMacro)
find_dependency(Eigen3 NO_MODULE)

# A plugin needs one header of Ceres and none of its libraries, which are slow to find.
find_path(SALTUS_CERES_INCLUDE_DIR ceres/jet.h)
if(NOT SALTUS_CERES_INCLUDE_DIR)
  set(saltus_FOUND FALSE)
  set(saltus_NOT_FOUND_MESSAGE "saltus needs ceres/jet.h: install libceres-dev, or set SALTUS_CERES_INCLUDE_DIR")
  return()
endif()

if(NOT TARGET saltus::saltus)
  include(${CMAKE_CURRENT_LIST_DIR}/saltus-targets.cmake)
  target_include_directories(saltus::jet INTERFACE ${SALTUS_CERES_INCLUDE_DIR})
endif()
include(${CMAKE_CURRENT_LIST_DIR}/saltus_add_plugin.cmake)
