# FFTW is under the GPL, and only this plugin links it. The rest of saltus builds without it.
find_package(hwy CONFIG QUIET)
find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_DOUBLE_LIBRARY fftw3)
find_library(FFTW_FLOAT_LIBRARY fftw3f)
if(NOT (hwy_FOUND AND FFTW_INCLUDE_DIR AND FFTW_DOUBLE_LIBRARY AND FFTW_FLOAT_LIBRARY))
  message(STATUS "Leaving out the fluid plugin: it needs FFTW and Highway (libfftw3-dev, libhwy-dev)")
  return()
endif()

saltus_builtin_plugin(saltus_picture hwy::hwy ${FFTW_DOUBLE_LIBRARY} ${FFTW_FLOAT_LIBRARY})
target_include_directories(model_fluid SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
set_source_files_properties(rows.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
