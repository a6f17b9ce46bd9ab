add_library(saltus_body INTERFACE)
target_include_directories(saltus_body INTERFACE ..)
