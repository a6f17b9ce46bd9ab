saltus_builtin_plugin(saltus_multibody)

include(find_mujoco.cmake)
if(TARGET saltus_mujoco)
  file(GLOB sources CONFIGURE_DEPENDS mjcf/*.cpp)
  target_sources(model_robot PRIVATE ${sources})
  target_link_libraries(model_robot PRIVATE saltus_mujoco)
  set_source_files_properties(robot.cpp PROPERTIES COMPILE_DEFINITIONS SALTUS_WITH_MUJOCO)
endif()
