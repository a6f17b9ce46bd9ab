saltus_add_tests(audit)
