find_package(ZLIB REQUIRED)
saltus_add_tests(formats ZLIB::ZLIB)
