saltus_add_tests(rollout)
