find_package(nlohmann_json REQUIRED)
saltus_add_tests(cases nlohmann_json::nlohmann_json)
