add_library(saltus_turn INTERFACE)
target_include_directories(saltus_turn INTERFACE ..)
