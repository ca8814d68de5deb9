# No backend: what the two Direct3D backends share.
if(WIN32)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  target_sources(_core PRIVATE ${sources})
endif()
