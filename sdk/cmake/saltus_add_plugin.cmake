# saltus_add_plugin(KIND NAME SOURCE...)
#
# Adds the target KIND_NAME, which builds KIND_NAME.so: the file that saltus looks for when a scene names the plugin.
# KIND is contact, integrator, model or loss.
function(saltus_add_plugin kind name)
  if(NOT kind MATCHES "^(contact|integrator|model|loss)$")
    message(FATAL_ERROR "saltus_add_plugin: the kind is contact, integrator, model or loss, not '${kind}'")
  endif()
  add_library(${kind}_${name} MODULE ${ARGN})
  target_link_libraries(${kind}_${name} PRIVATE saltus::saltus)
  set_target_properties(${kind}_${name} PROPERTIES
    PREFIX "" SUFFIX ".so" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
