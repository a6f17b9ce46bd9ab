find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp program/*.cpp)
add_executable(saltus ${sources})
target_include_directories(saltus PRIVATE . ../src)
target_link_libraries(saltus PRIVATE saltus::saltus CLI11::CLI11 fmt::fmt glog::glog nlohmann_json::nlohmann_json)
# Commands only parse and print, and unoptimised they compile in a third of the time.
list(FILTER sources EXCLUDE REGEX "/json\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
