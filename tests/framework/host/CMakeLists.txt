saltus_add_tests(host)

# One source gives each kind of faulty library, in a folder of its own.
foreach(fault IN ITEMS no_descriptor other_version other_alignment missing_symbol)
  add_library(faulty_${fault} MODULE faulty/faulty.c)
  target_compile_definitions(faulty_${fault} PRIVATE ${fault})
  set_target_properties(faulty_${fault} PROPERTIES
    PREFIX "" OUTPUT_NAME contact_faulty LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/faulty/${fault})
  add_dependencies(test_host faulty_${fault})
endforeach()
