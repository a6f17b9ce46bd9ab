saltus_builtin_plugin()
