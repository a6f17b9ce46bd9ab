add_executable(example_granular granular.cpp judge.cpp)
target_link_libraries(example_granular PRIVATE saltus::saltus fmt::fmt)
target_compile_definitions(example_granular PRIVATE EXAMPLE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
