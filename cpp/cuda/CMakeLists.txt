if(NOT APPLE)
  add_backend()
endif()
