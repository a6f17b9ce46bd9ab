cmake_minimum_required(VERSION 3.25)
project(paper LANGUAGES CXX)

if(NOT TARGET saltus::saltus)
  find_package(saltus REQUIRED)
endif()
find_package(fmt REQUIRED)

# The scenes are compiled in, so that the program runs from any folder.
set(scenes "#pragma once\n")
foreach(name IN ITEMS bounce throw strike)
  file(READ ${name}.toml text)
  string(APPEND scenes "inline constexpr const char* ${name}_toml = R\"toml(${text})toml\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.toml)
endforeach()
file(CONFIGURE OUTPUT scenes.hpp CONTENT "${scenes}" @ONLY)

add_executable(example_paper main.cpp output.cpp study.cpp tasks.cpp)
target_include_directories(example_paper PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(example_paper PRIVATE saltus::saltus fmt::fmt)
