if(NOT TARGET saltus_mujoco)
  message(STATUS "MuJoCo was not found, so the sim_to_real example is left out")
  return()
endif()

add_executable(example_sim_to_real sim_to_real.cpp mujoco_model.cpp)
target_link_libraries(example_sim_to_real PRIVATE saltus::saltus fmt::fmt saltus_mujoco)
target_compile_definitions(example_sim_to_real PRIVATE EXAMPLE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
