saltus_add_tests(geometry)
