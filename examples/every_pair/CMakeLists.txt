add_executable(every_pair every_pair.cpp)
target_link_libraries(every_pair PRIVATE saltus::saltus)
