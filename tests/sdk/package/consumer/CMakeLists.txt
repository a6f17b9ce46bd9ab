# A user's project: it finds an installed saltus, or fetches the one at SALTUS_URL.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

add_executable(throw throw.cpp)
if(SALTUS_URL)
  include(FetchContent)
  FetchContent_Declare(saltus GIT_REPOSITORY ${SALTUS_URL} GIT_TAG ${SALTUS_COMMIT})
  FetchContent_MakeAvailable(saltus)
  add_dependencies(throw contact_toi contact_lcp integrator_verlet loss_target model_rigid)
else()
  find_package(saltus 0.1 REQUIRED)
endif()
target_link_libraries(throw PRIVATE saltus::saltus)
