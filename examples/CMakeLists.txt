saltus_add_folders(*)
