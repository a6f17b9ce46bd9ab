saltus_add_tests(threads gomp)
