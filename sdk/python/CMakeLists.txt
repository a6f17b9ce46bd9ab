# The extension saltus._core. In the build tree, site-packages/ is a folder for PYTHONPATH; in a wheel, the package's own
# folder is the prefix of an install.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# Sets `variable` to a Python package's folder, without importing it.
function(saltus_find_python_package variable name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT folder)
    message(FATAL_ERROR "The Python package needs ${name} to build: ${Python_EXECUTABLE} -m pip install ${name}")
  endif()
  set(${variable} ${folder} PARENT_SCOPE)
endfunction()
saltus_find_python_package(nanobind_folder nanobind)
saltus_find_python_package(jaxlib_folder jaxlib)  # For the header of XLA's foreign function interface alone.
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(saltus_python NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(saltus_python PRIVATE ${PROJECT_SOURCE_DIR}/framework/src)
target_include_directories(saltus_python SYSTEM PRIVATE ${jaxlib_folder}/include)
target_link_libraries(saltus_python PRIVATE saltus::saltus glog::glog)
add_dependencies(saltus_python saltus saltus_plugins)

set(package ${PROJECT_BINARY_DIR}/site-packages/saltus)
set_target_properties(saltus_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
if(SKBUILD)
  install(TARGETS saltus_python LIBRARY DESTINATION .)
  install(FILES cmake/saltus-config.cmake ${PROJECT_BINARY_DIR}/package/saltus-config-version.cmake
          DESTINATION ${SKBUILD_DATA_DIR}/lib/cmake/saltus)
  # auditwheel bundles libraries, but not the table of units that this one reads.
  find_path(SALTUS_UDUNITS_TABLES udunits2.xml PATH_SUFFIXES share/xml/udunits share/udunits REQUIRED)
  install(DIRECTORY ${SALTUS_UDUNITS_TABLES}/ DESTINATION udunits)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS saltus/*.py)
  foreach(file IN LISTS files ITEMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
