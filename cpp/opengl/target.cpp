#include "device.hpp"

namespace mangekyo::opengl {

GlTarget::GlTarget(const GlDevice& device, const TargetDesc& desc)
    : Target(desc), device(device), framebuffer(GL_MAKE(device.gl, cleanup, Framebuffers)) {
  const auto& gl = device.gl;
  gl.BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  const auto attach = [&](GLenum attachment, GLenum format, const char* name) {
    const GLuint image = GL_MAKE(gl, cleanup, Renderbuffers);
    gl.BindRenderbuffer(GL_RENDERBUFFER, image);
    gl.RenderbufferStorage(GL_RENDERBUFFER, format, desc.width, desc.height);
    gl.FramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, image);
    device.set_name(GL_RENDERBUFFER, image, name);
  };
  attach(GL_COLOR_ATTACHMENT0, GL_RGBA8, "colour");
  attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, "depth");
  device.check("creating the target");
  if (gl.CheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
    throw DriverError("glCheckFramebufferStatus says that the target is incomplete");
}

void GlTarget::read(std::byte* rgba) {
  device.gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
  device.gl.ReadPixels(0, 0, desc.width, desc.height, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
  device.check("glReadPixels");
}

std::unique_ptr<Target> GlDevice::create_target(const TargetDesc& desc) {
  return std::make_unique<GlTarget>(*this, desc);
}

}  // namespace mangekyo::opengl
