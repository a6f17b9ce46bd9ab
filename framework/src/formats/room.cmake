include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
target_link_libraries(saltus_core PRIVATE ${format_libraries})
target_include_directories(saltus_core SYSTEM PRIVATE ${format_includes})
