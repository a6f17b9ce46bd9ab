# libFuzzer programs for the file readers. A project of its own, since it needs Clang and only the readers' sources:
#   cmake -S tests/fuzz -B build/fuzz -DCMAKE_CXX_COMPILER=clang++ && cmake --build build/fuzz
cmake_minimum_required(VERSION 3.25)
project(saltus_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)

set(core ${CMAKE_CURRENT_SOURCE_DIR}/../../framework)
file(GLOB sources ${core}/src/io/*.cpp ${core}/src/recording/*.cpp ${core}/src/scene/document_*.cpp)
list(FILTER sources EXCLUDE REGEX "recording/(recordings|write).cpp$")
add_library(readers STATIC ${sources} ${core}/src/scene/node.cpp ${core}/src/scene/suggestion.cpp
                           ${core}/src/scene/schema.cpp ${core}/src/support/error.cpp)
target_include_directories(readers PUBLIC ${core}/include ${core}/src)
target_link_libraries(readers PUBLIC fmt::fmt tomlplusplus::tomlplusplus ${STB_LIBRARY})
target_compile_definitions(readers PUBLIC _GLIBCXX_ASSERTIONS)
target_compile_options(readers PUBLIC -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(readers PUBLIC -fsanitize=fuzzer,address,undefined)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE readers)
endforeach()
