# By name: the system's generic BLAS may be a far slower one.
find_library(OPENBLAS_LIBRARY openblas)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas)
if(NOT OPENBLAS_LIBRARY OR NOT OPENBLAS_INCLUDE_DIR)
  message(STATUS "OpenBLAS was not found, so the residual and gns plugins are left out")
  return()
endif()
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(saltus_network STATIC ${sources})
target_include_directories(saltus_network PUBLIC ..)
target_include_directories(saltus_network SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
target_link_libraries(saltus_network
  PUBLIC saltus::saltus
  PRIVATE ${OPENBLAS_LIBRARY} nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
saltus_use_precompiled(saltus_network)
set_source_files_properties(rows.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd" SKIP_PRECOMPILE_HEADERS ON)
