# What users wrote or saved with a release. These files are never edited: a change that breaks them is the fault.
saltus_add_plugin(contact soft_floor 0.1/soft_floor.cpp)
set_target_properties(contact_soft_floor PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
target_compile_options(contact_soft_floor PRIVATE -O0)

add_executable(release_program 0.1/program.cpp)
target_link_libraries(release_program PRIVATE saltus::saltus)
target_compile_options(release_program PRIVATE -O0)
add_test(NAME release COMMAND release_program ${CMAKE_CURRENT_BINARY_DIR}/plugins
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/0.1)
