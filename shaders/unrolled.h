// OpenGL's GLSL has no hint for one loop. This asks NVIDIA's compiler to unroll each loop of a
// known length, which keeps arrays in registers. Other compilers ignore it.
#if defined(GL_core_profile) && !defined(VULKAN)
#pragma optionNV(unroll all)
#endif
