# Defines saltus_mujoco, if MuJoCo 3.12 is found: in MUJOCO_DIR, where .ci/setup puts it, in Python's package, or on
# the system. The version is fixed because the reader must know each feature that it refuses.
set(MUJOCO_DIR "" CACHE PATH "A folder with MuJoCo 3.12's include/mujoco and its library")
find_package(Python3 QUIET COMPONENTS Interpreter)
set(python_folder "")
if(Python3_FOUND)
  execute_process(
    COMMAND ${Python3_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('mujoco').submodule_search_locations[0])"
    OUTPUT_VARIABLE python_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_library(mujoco_library NAMES libmujoco.so.3.12.0 libmujoco.3.12.0.dylib NO_CACHE PATH_SUFFIXES lib
             HINTS ${MUJOCO_DIR} ${PROJECT_SOURCE_DIR}/build/python/mujoco ${python_folder})
if(NOT mujoco_library)
  message(STATUS "saltus: MuJoCo 3.12 was not found, so `robot` reads URDF alone; `pip install mujoco==3.12.0` has it")
  return()
endif()
cmake_path(GET mujoco_library PARENT_PATH mujoco_folder)
find_path(mujoco_headers mujoco/mujoco.h NO_CACHE REQUIRED HINTS ${mujoco_folder}/include ${mujoco_folder}/../include)

add_library(saltus_mujoco SHARED IMPORTED GLOBAL)
set_target_properties(saltus_mujoco PROPERTIES IMPORTED_LOCATION ${mujoco_library} INTERFACE_INCLUDE_DIRECTORIES ${mujoco_headers})
# A wheel's folder is not on the loader's path, so an install has its own copy, beside the core.
install(FILES ${mujoco_library} DESTINATION lib)
