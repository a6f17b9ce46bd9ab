saltus_add_tests(formats)
