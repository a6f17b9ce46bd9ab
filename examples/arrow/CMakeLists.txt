add_executable(example_arrow arrow.cpp)
target_link_libraries(example_arrow PRIVATE saltus::saltus)
