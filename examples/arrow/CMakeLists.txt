add_executable(example_arrow arrow.cpp)
target_link_libraries(example_arrow PRIVATE saltus::saltus)
set_target_properties(example_arrow PROPERTIES OUTPUT_NAME arrow RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples/bin)
