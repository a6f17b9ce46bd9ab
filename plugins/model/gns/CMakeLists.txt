if(TARGET saltus_network)
  find_package(nlohmann_json REQUIRED)
  saltus_builtin_plugin(saltus_body saltus_network nlohmann_json::nlohmann_json)
endif()
