if(TARGET model_spring)
  saltus_add_tests(spring)
endif()
