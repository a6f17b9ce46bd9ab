if(TARGET saltus_mpi)
  find_package(MPI QUIET COMPONENTS C)
  saltus_add_tests(ranks)
  target_compile_definitions(test_ranks PRIVATE SALTUS_MPIEXEC="${MPIEXEC_EXECUTABLE}")  # Open MPI leaks by design, which would fail every rank under the asan preset.
  set_tests_properties(ranks PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

  add_executable(rank_probe probe/rank_probe.cpp)
  target_include_directories(rank_probe PRIVATE ${PROJECT_SOURCE_DIR}/framework/src)
  target_link_libraries(rank_probe PRIVATE saltus::saltus)
  set_target_properties(rank_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(test_ranks rank_probe saltus saltus_mpi)
endif()
