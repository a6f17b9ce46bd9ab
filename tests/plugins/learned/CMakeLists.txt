if(TARGET saltus_network)
  saltus_add_tests(learned saltus_network)
endif()
