saltus_add_tests(rigid)
