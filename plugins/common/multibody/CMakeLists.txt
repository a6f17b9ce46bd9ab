find_package(pugixml REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(saltus_multibody STATIC ${sources})
target_include_directories(saltus_multibody PUBLIC ..)
target_link_libraries(saltus_multibody PUBLIC saltus::saltus saltus_mesh PRIVATE saltus_stable_step pugixml::pugixml)
saltus_use_precompiled(saltus_multibody)
