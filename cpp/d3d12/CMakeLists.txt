if(WIN32)
  add_backend()
endif()
