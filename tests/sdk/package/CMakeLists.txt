saltus_add_tests(package)
target_compile_definitions(test_package PRIVATE
  "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\"" "CTEST_PROGRAM=\"${CMAKE_CTEST_COMMAND}\"" "CPACK_PROGRAM=\"${CMAKE_CPACK_COMMAND}\"")
set_tests_properties(package PROPERTIES RUN_SERIAL ON)

option(SALTUS_TEST_FETCH "Test FetchContent, which builds the committed saltus a second time" OFF)
if(SALTUS_TEST_FETCH)
  add_test(NAME fetch COMMAND test_package --no-skip --test-case=*fetches*)
endif()
