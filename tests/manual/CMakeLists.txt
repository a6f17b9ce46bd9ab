find_package(Python 3.10 COMPONENTS Interpreter)
if(Python_FOUND AND SALTUS_BUILD_EXAMPLES AND TARGET saltus_mujoco)
  add_test(NAME manual COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py --quick --build ${PROJECT_BINARY_DIR})
endif()
