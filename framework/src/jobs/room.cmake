find_package(pugixml REQUIRED)
target_link_libraries(saltus_core PRIVATE pugixml::pugixml)
