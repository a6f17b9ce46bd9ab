# A module beside the core, which loads it at the first solve. Ceres' solvers bring in SuiteSparse, BLAS and OpenMP,
# and binding their symbols would be a third of the time of a small job.
add_library(saltus_ceres MODULE solvers.cpp)
target_include_directories(saltus_ceres PRIVATE ../src)
target_link_libraries(saltus_ceres PRIVATE saltus_core Ceres::ceres)
saltus_use_precompiled(saltus_ceres)
