find_package(nlohmann_json REQUIRED)
saltus_add_tests(cli nlohmann_json::nlohmann_json)
add_dependencies(test_cli saltus)
