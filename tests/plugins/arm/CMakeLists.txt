saltus_add_tests(arm)

if(TARGET saltus_mujoco)
  add_subdirectory(mujoco)
endif()
