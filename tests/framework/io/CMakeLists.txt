saltus_add_tests(io)
