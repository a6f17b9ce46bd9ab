saltus_add_tests(conformance)

# The templates of `saltus new`, as they stand.
foreach(kind contact integrator loss model)
  saltus_add_plugin(${kind} my_plugin ${PROJECT_SOURCE_DIR}/sdk/templates/${kind}/plugin.cpp)
  saltus_use_precompiled(${kind}_my_plugin)
  add_dependencies(test_conformance ${kind}_my_plugin)
endforeach()
add_subdirectory(force_law)
add_dependencies(test_conformance saltus force_law_template)

if(SALTUS_BUILD_EXAMPLES)
  add_dependencies(test_conformance contact_bristle contact_hunt_crossley contact_poisson)
else()
  set_source_files_properties(examples_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
