// The OpenGL device and its resources.
#pragma once

#include <glad/gl.h>

#include <set>

#include "context.hpp"
#include "support.hpp"

namespace mangekyo::opengl {

// GLFW made the window's context, through GLX, WGL or EGL.
std::unique_ptr<Context> window_context(const Window& window);

class GlDevice : public Device {
 public:
  explicit GlDevice(const OpenOptions& options);

  void enter() override { context_->make_current(); }
  void leave() noexcept override { context_->release(); }
  Facts adapter() override;
  Facts limits() override;
  std::vector<std::string> take_messages() override { return std::exchange(messages_, {}); }
  std::unique_ptr<Buffer> create_buffer(const BufferDesc& desc) override;
  std::unique_ptr<Texture> create_texture(const TextureDesc& desc, const float* rgba) override;
  std::unique_ptr<Pipeline> create_pipeline(const PipelineDesc& desc) override;
  std::unique_ptr<Queue> create_queue(const Plan& plan) override;
  std::unique_ptr<Target> create_target(const TargetDesc& desc) override;
  void present(Target& target, uint32_t width, uint32_t height) override;

  // Throws if any call since the last check failed. `calls` says what they were.
  void check(const char* calls) const;
  void set_name(GLenum type, GLuint object, const std::string& name) const;

  // Calls glGenXs, and has `owner` call glDeleteXs.
  static GLuint make(Cleanup& owner, PFNGLGENBUFFERSPROC generate, PFNGLDELETEBUFFERSPROC remove) {
    GLuint object = 0;
    generate(1, &object);
    owner.add([remove, object] { remove(1, &object); });
    return object;
  }
#define GL_MAKE(gl, owner, Types) GlDevice::make(owner, (gl).Gen##Types, (gl).Delete##Types)

  GladGLContext gl{};
  GLint timestamp_bits = 0;

 private:
  void set_up(bool debug);
  std::string text(GLenum name) const;
  int64_t number(GLenum name) const;
  int64_t number(GLenum name, GLuint index) const;

  std::vector<std::string> messages_;
  std::unique_ptr<Context> context_;
  std::optional<Window> window_;
};

struct GlBuffer : Buffer {
  GlBuffer(const GlDevice& device, const BufferDesc& desc);
  std::byte* map() override;
  void unmap() override;

  const GlDevice& device;
  Cleanup cleanup;
  const GLuint handle;
};

struct GlTexture : Texture {
  GlTexture(const GlDevice& device, const TextureDesc& desc, const float* rgba);

  Cleanup cleanup;
  const GLuint handle;
};

// The kernels' prelude turns the picture over, so that row 0 is the top one, as in other APIs.
struct GlTarget : Target {
  GlTarget(const GlDevice& device, const TargetDesc& desc);
  void read(std::byte* rgba) override;

  const GlDevice& device;
  Cleanup cleanup;
  const GLuint framebuffer;
};

struct GlPipeline : Pipeline {
  GlPipeline(const GlDevice& device, const PipelineDesc& desc);

  Cleanup cleanup;
  const GLuint handle;
  GLint constants;  // the location of the uniform array that holds them
};

}  // namespace mangekyo::opengl
