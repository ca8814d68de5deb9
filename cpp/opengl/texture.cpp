#include "device.hpp"

namespace mangekyo::opengl {

GlTexture::GlTexture(const GlDevice& device, const TextureDesc& desc, const float* rgba)
    : Texture(desc), handle(GL_MAKE(device.gl, cleanup, Textures)) {
  const auto& gl = device.gl;
  gl.BindTexture(GL_TEXTURE_2D, handle);
  gl.TexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA32F, desc.width, desc.height);
  gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, desc.width, desc.height, GL_RGBA, GL_FLOAT, rgba);
  for (const GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER})
    gl.TexParameteri(GL_TEXTURE_2D, filter, GL_NEAREST);
  for (const GLenum edge : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T})
    gl.TexParameteri(GL_TEXTURE_2D, edge, GL_CLAMP_TO_EDGE);
  device.set_name(GL_TEXTURE, handle, desc.name);
  device.check("creating a texture");
}

std::unique_ptr<Texture> GlDevice::create_texture(const TextureDesc& desc, const float* rgba) {
  return std::make_unique<GlTexture>(*this, desc, rgba);
}

}  // namespace mangekyo::opengl
