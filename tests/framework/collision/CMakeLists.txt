saltus_add_tests(collision)
