saltus_add_tests(toi)
