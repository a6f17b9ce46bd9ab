saltus_add_tests(document)
