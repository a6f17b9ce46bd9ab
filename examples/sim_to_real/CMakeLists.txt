find_library(MUJOCO_LIBRARY mujoco)
find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
if(NOT MUJOCO_LIBRARY OR NOT MUJOCO_INCLUDE_DIR)
  message(STATUS "MuJoCo was not found, so the sim_to_real example is left out")
  return()
endif()

add_executable(example_sim_to_real sim_to_real.cpp mujoco_model.cpp)
target_include_directories(example_sim_to_real SYSTEM PRIVATE ${MUJOCO_INCLUDE_DIR})
target_link_libraries(example_sim_to_real PRIVATE saltus::saltus fmt::fmt ${MUJOCO_LIBRARY})
target_compile_definitions(example_sim_to_real PRIVATE EXAMPLE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(example_sim_to_real PROPERTIES
  OUTPUT_NAME sim_to_real RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples/bin)
