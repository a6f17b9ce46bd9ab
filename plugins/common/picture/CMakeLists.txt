add_library(saltus_picture STATIC picture.cpp)
target_include_directories(saltus_picture PUBLIC ..)
target_link_libraries(saltus_picture PUBLIC saltus::saltus)
saltus_use_precompiled(saltus_picture)
