if(APPLE)
  add_backend()
  target_link_libraries(_core PRIVATE objc)
endif()
