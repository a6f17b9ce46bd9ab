saltus_add_tests(limits)
