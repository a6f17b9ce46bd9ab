find_package(GIF 5 REQUIRED)
saltus_add_tests(report GIF::GIF)
