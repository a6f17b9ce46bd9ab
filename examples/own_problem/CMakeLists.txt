add_executable(example_own_problem own_problem.cpp)
target_link_libraries(example_own_problem PRIVATE saltus::saltus Ceres::ceres)
saltus_use_precompiled(example_own_problem)
