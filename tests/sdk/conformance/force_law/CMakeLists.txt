# A second contact_my_plugin.so, so in a folder of its own.
add_library(force_law_template MODULE ${PROJECT_SOURCE_DIR}/sdk/templates/force_law/plugin.cpp)
target_link_libraries(force_law_template PRIVATE saltus::saltus)
saltus_use_precompiled(force_law_template)
set_target_properties(force_law_template PROPERTIES
  PREFIX "" OUTPUT_NAME contact_my_plugin LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
