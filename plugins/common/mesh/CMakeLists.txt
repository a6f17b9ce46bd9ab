find_package(assimp REQUIRED)
# Debian's CMake package for Qhull also wants its programs, so the library is found by name.
find_library(QHULL_LIBRARY qhull_r REQUIRED)
find_path(QHULL_INCLUDE_DIR libqhull_r/libqhull_r.h REQUIRED)

add_library(saltus_mesh STATIC convex_mesh.cpp mesh.cpp qhull.cpp)
target_include_directories(saltus_mesh PUBLIC ..)
target_include_directories(saltus_mesh SYSTEM PRIVATE ${QHULL_INCLUDE_DIR})
target_link_libraries(saltus_mesh PUBLIC saltus::saltus PRIVATE assimp::assimp ${QHULL_LIBRARY})
saltus_use_precompiled(saltus_mesh)
