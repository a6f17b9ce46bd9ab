if(TARGET example_paper)
  saltus_add_tests(paper)
  add_dependencies(test_paper example_paper)
endif()
