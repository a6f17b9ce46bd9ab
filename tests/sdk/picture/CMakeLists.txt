saltus_add_tests(picture)
