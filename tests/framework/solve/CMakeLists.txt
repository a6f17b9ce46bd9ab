saltus_add_tests(solve)
target_include_directories(test_solve PRIVATE ${PROJECT_SOURCE_DIR}/examples)
