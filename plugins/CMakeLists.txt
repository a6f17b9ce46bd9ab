add_custom_target(saltus_plugins)

# Builds the calling folder, plugins/KIND/NAME, as the target KIND_NAME. Arguments are libraries to link.
function(saltus_builtin_plugin)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
  cmake_path(GET parent FILENAME kind)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  saltus_add_plugin(${kind} ${name} ${sources})
  target_link_libraries(${kind}_${name} PRIVATE ${ARGN})
  target_include_directories(${kind}_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  saltus_use_precompiled(${kind}_${name})
  set_target_properties(${kind}_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${SALTUS_PLUGIN_DIRECTORY})
  add_dependencies(saltus_plugins ${kind}_${name})
endfunction()

saltus_add_folders(common/* contact/* integrator/* loss/* model/*)
