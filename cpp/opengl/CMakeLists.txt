set(extensions GL_ARB_buffer_storage GL_EXT_memory_object GL_EXT_memory_object_win32
               GL_KHR_shader_subgroup GL_NVX_gpu_memory_info)
add_glad_loader(gl gl:core=4.3 "${extensions}")
if(NOT WIN32 AND NOT APPLE)
  set(extensions EGL_EXT_device_drm EGL_EXT_device_enumeration EGL_EXT_device_query
                 EGL_EXT_platform_base EGL_EXT_platform_device)
  add_glad_loader(egl egl=1.5 "${extensions}")
endif()
add_backend()
