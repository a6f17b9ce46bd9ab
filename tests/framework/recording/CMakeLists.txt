saltus_add_tests(recording)
