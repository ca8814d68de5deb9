// An OpenGL 4.3 core context. Each platform's file makes the offscreen ones.
#pragma once

#include "../device.hpp"

namespace mangekyo::opengl {

class Context : public Resource {
 public:
  virtual void make_current() = 0;
  virtual void release() noexcept = 0;
  virtual void* find(const char* function) = 0;
  // Adds what the window system knows of the GPU and OpenGL does not.
  virtual void describe(Facts&) {}
};

// How many GPUs the platform lets a program choose from.
uint32_t offscreen_count();
// Throws Unsupported if that GPU has no OpenGL 4.3.
std::unique_ptr<Context> offscreen_context(uint32_t index, bool debug);

}  // namespace mangekyo::opengl
