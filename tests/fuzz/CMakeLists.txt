# libFuzzer programs for the file readers, which `run` builds. A project of its own, since it needs Clang.
cmake_minimum_required(VERSION 3.25)
project(saltus_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
foreach(package Eigen3 assimp fmt nlohmann_json pugixml)
  find_package(${package} REQUIRED)
endforeach()
find_library(QHULL_LIBRARY qhull_r REQUIRED)

set(core ${CMAKE_CURRENT_SOURCE_DIR}/../../framework)
set(plugins ${core}/../plugins)
include(${core}/src/formats/libraries.cmake)
file(GLOB_RECURSE sources ${core}/src/formats/*.cpp)
list(FILTER sources EXCLUDE REGEX "(recording/write|abridged).cpp$")
add_library(readers STATIC ${sources} ${core}/src/scene/schema.cpp ${core}/src/base/error.cpp
                           ${core}/src/base/files.cpp ${core}/src/jobs/learn/checkpoint.cpp
                           ${plugins}/common/network/weights.cpp ${plugins}/model/gns/data_set.cpp
                           ${plugins}/common/multibody/urdf.cpp ${plugins}/common/multibody/urdf_document.cpp
                           ${plugins}/common/mesh/mesh.cpp ${plugins}/common/mesh/convex_mesh.cpp
                           ${plugins}/common/mesh/qhull.cpp ${core}/src/geometry/hull.cpp)
target_include_directories(readers PUBLIC ${core}/include ${core}/src ${plugins} ${plugins}/common)
target_include_directories(readers SYSTEM PUBLIC ${format_includes})
target_link_libraries(readers PUBLIC fmt::fmt ${format_libraries} Eigen3::Eigen
                                     nlohmann_json::nlohmann_json pugixml::pugixml assimp::assimp ${QHULL_LIBRARY})
target_compile_definitions(readers PUBLIC _GLIBCXX_ASSERTIONS)
target_compile_options(readers PUBLIC -O1 -gline-tables-only
                                      -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(readers PUBLIC -fsanitize=fuzzer,address,undefined)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE readers)
endforeach()
