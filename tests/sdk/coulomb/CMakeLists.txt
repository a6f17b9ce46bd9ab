saltus_add_tests(coulomb)
