saltus_add_tests(losses)
