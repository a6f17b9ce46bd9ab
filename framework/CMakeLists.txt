find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(saltus_core SHARED ${sources})
set_target_properties(saltus_core PROPERTIES OUTPUT_NAME saltus)
target_include_directories(saltus_core
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(saltus_core
  PUBLIC saltus_jet
  PRIVATE Boost::headers Ceres::ceres nlohmann_json::nlohmann_json TBB::tbb ${CMAKE_DL_LIBS})
saltus_use_precompiled(saltus_core)

if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  set_source_files_properties(src/base/threads.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread SKIP_PRECOMPILE_HEADERS ON)
endif()

# A room with more to set up, such as files to embed, does it in its own room.cmake.
file(GLOB rooms CONFIGURE_DEPENDS src/*/room.cmake)
foreach(room IN LISTS rooms)
  include(${room})
endforeach()

saltus_add_folders(ceres cli mpi)
