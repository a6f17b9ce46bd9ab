saltus_add_tests(mesh saltus_mesh)
