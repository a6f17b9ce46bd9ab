saltus_add_tests(rooms)
