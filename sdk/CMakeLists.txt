file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(saltus_sdk SHARED ${sources})
add_library(saltus::saltus ALIAS saltus_sdk)
target_include_directories(saltus_sdk
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(saltus_sdk PUBLIC saltus_core)
saltus_use_precompiled(saltus_sdk)

include(cmake/saltus_add_plugin.cmake)

# The project templates are compiled into the library, so that `saltus new` has no files to find.
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/templates templates/*)
set(entries "")
foreach(template IN LISTS templates)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/${template})
  file(READ templates/${template} text)
  string(APPEND entries "{\"${template}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@entries@" @ONLY)
set_source_files_properties(src/project.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
