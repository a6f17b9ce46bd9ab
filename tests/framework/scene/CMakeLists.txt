saltus_add_tests(scene)
