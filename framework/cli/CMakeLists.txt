find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp program/*.cpp)
# Commands only parse and print, and unoptimised they compile in a third of the time. These two go through whole arrays.
# They come first, since the linker keeps the first copy of each template.
set(optimised ${CMAKE_CURRENT_SOURCE_DIR}/program/json.cpp ${CMAKE_CURRENT_SOURCE_DIR}/program/terminal.cpp)
list(REMOVE_ITEM sources ${optimised})
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
add_executable(saltus ${optimised} ${sources})
target_include_directories(saltus PRIVATE . ../src)
target_link_libraries(saltus PRIVATE saltus::saltus CLI11::CLI11 fmt::fmt glog::glog nlohmann_json::nlohmann_json)

# The project templates are compiled into the program, so that `saltus new` has no files to find.
set(folder ${PROJECT_SOURCE_DIR}/sdk/templates)
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
set(entries "")
foreach(template IN LISTS templates)
  saltus_read_files(text ${folder} ${template})
  string(APPEND entries "{\"${template}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@entries@" @ONLY)
set_source_files_properties(program/project.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
