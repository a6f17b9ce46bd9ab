add_executable(example_every_pair every_pair.cpp)
target_link_libraries(example_every_pair PRIVATE saltus::saltus)
