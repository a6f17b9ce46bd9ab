if(TARGET model_fluid)
  find_package(hwy CONFIG REQUIRED)
  saltus_add_tests(fluid hwy::hwy)
  # Unoptimised Jets would take most of the time.
  set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()
