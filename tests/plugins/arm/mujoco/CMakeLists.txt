saltus_add_tests(arm_mujoco ${SALTUS_MUJOCO})
