cmake_minimum_required(VERSION 3.25)
project(saltus VERSION 0.1.0 DESCRIPTION "Differentiable physics with right gradients through contact" LANGUAGES C CXX)

option(SALTUS_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SALTUS_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(SALTUS_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(framework/cmake/build_settings.cmake)

add_subdirectory(framework)
add_subdirectory(sdk)
add_subdirectory(plugins)
include(framework/cmake/packaging.cmake)
if(SALTUS_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SALTUS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
