find_package(doctest REQUIRED)

# Tests spend their time in the library, so they are compiled for speed of compiling.
add_library(saltus_test_support STATIC support/main.cpp support/support.cpp)
target_include_directories(saltus_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/framework/src)
target_link_libraries(saltus_test_support PUBLIC saltus::saltus doctest::doctest fmt::fmt)
target_compile_options(saltus_test_support PUBLIC -O0)
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
  "SALTUS_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";SALTUS_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# saltus_add_tests(NAME LIBRARY...): the calling folder's .cpp files as the program and the test test_NAME.
function(saltus_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE saltus_test_support ${ARGN})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

saltus_add_folders(benchmarks cases manual release framework/* plugins/* sdk/*)
