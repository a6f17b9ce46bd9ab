saltus_add_tests(learn)
