if(TARGET saltus_network)
  saltus_builtin_plugin(saltus_network)
endif()
