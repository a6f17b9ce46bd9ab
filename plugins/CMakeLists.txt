add_custom_target(saltus_plugins)

# A build may hold only the plugins that it needed. The install takes those, and names the others.
function(saltus_install_plugin target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${target} LIBRARY DESTINATION lib/saltus OPTIONAL)
  install(CODE "if(NOT EXISTS \"$<TARGET_FILE:${target}>\")
    message(NOTICE \"Not installed: ${target}, since it is not built. Build the target saltus_plugins first.\")
  endif()")
endfunction()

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
  saltus_install_plugin(${kind}_${name})
endfunction()

saltus_add_folders(common/* contact/* integrator/* loss/* model/*)
