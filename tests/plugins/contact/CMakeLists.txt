saltus_add_tests(contact)
