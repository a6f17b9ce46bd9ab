saltus_add_tests(autodiff Ceres::ceres)
