saltus_add_tests(derivatives Ceres::ceres)
