file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(saltus_sdk SHARED ${sources})
add_library(saltus::saltus ALIAS saltus_sdk)
target_include_directories(saltus_sdk
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(saltus_sdk PUBLIC saltus_core)
saltus_use_precompiled(saltus_sdk)
# Whatever links saltus::saltus may optimise.
add_dependencies(saltus_sdk saltus_ceres)

include(cmake/saltus_add_plugin.cmake)
