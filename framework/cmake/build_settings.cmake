# What every target of this project shares: layout, warnings and the precompiled header.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# -O3 doubles the compile time of the scalar templates; hot kernels ask for it themselves.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The build tree has the layout of an install, so the core finds its plugins the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(SALTUS_PLUGIN_DIRECTORY ${PROJECT_BINARY_DIR}/lib/saltus)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# GCC clears and copies a contact with string instructions, which take long to start.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mstringop-strategy=libcall)
endif()
if(SALTUS_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

# Asking for 3.4 would refuse 5, and Eigen 3.4 refuses a range that holds both.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "saltus needs Eigen 3.4 or later, not ${Eigen3_VERSION}")
endif()
find_package(Ceres 2.1 REQUIRED)
find_package(fmt REQUIRED)

# What the public headers need of Ceres and Eigen: ceres/jet.h, and no library.
add_library(saltus_jet INTERFACE)
# Read now: a project that fetches saltus does not see the imported target.
get_target_property(ceres_includes Ceres::ceres INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(saltus_jet SYSTEM INTERFACE "$<BUILD_INTERFACE:${ceres_includes}>")
target_link_libraries(saltus_jet INTERFACE Eigen3::Eigen)
# With wider alignment a Jet changes size, and plugins built with -march=native would not fit.
target_compile_definitions(saltus_jet INTERFACE EIGEN_MAX_ALIGN_BYTES=16)
target_compile_features(saltus_jet INTERFACE cxx_std_20)

# Parsing Eigen takes most of the time of a small file, so it is done once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(saltus_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(saltus_precompiled PRIVATE saltus_jet fmt::fmt)
target_precompile_headers(saltus_precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.hpp)

function(saltus_use_precompiled target)
  target_link_libraries(${target} PRIVATE saltus_jet fmt::fmt)
  target_precompile_headers(${target} REUSE_FROM saltus_precompiled)
  set_target_properties(${target} PROPERTIES DEFINE_SYMBOL "")
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    # The header was compiled with -fPIC, and a program would get -fPIE.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

# Sets `variable` to the text of these files of a folder, each ending its last line. A change to one configures again.
function(saltus_read_files variable folder)
  set(all "")
  foreach(name IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${folder}/${name} text)
    string(APPEND all "${text}")
    if(NOT text MATCHES "\n$")
      string(APPEND all "\n")
    endif()
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

# Adds each folder that matches the patterns and has a CMakeLists.txt.
function(saltus_add_folders)
  list(TRANSFORM ARGN APPEND /CMakeLists.txt)
  file(GLOB lists CONFIGURE_DEPENDS ${ARGN})
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
