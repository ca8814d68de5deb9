#include "device.hpp"

namespace mangekyo::opengl {

GlBuffer::GlBuffer(const GlDevice& device, const BufferDesc& desc)
    : Buffer(desc), device(device), handle(GL_MAKE(device.gl, cleanup, Buffers)) {
  if (desc.memory == Memory::pageable) throw Unsupported("OpenGL cannot copy pageable memory");
  const auto& gl = device.gl;
  const auto size = static_cast<GLsizeiptr>(desc.size);
  const bool local = desc.memory == Memory::device;
  // Immutable storage stops drivers from moving the buffer on a guess at its use.
  constexpr GLbitfield kOnHost = GL_CLIENT_STORAGE_BIT | GL_MAP_READ_BIT | GL_MAP_WRITE_BIT |
                                 GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
  gl.BindBuffer(GL_COPY_WRITE_BUFFER, handle);
  if (gl.ARB_buffer_storage)
    gl.BufferStorage(GL_COPY_WRITE_BUFFER, size, nullptr, local ? 0 : kOnHost);
  else
    gl.BufferData(GL_COPY_WRITE_BUFFER, size, nullptr, local ? GL_STATIC_COPY : GL_STREAM_READ);
  device.set_name(GL_BUFFER, handle, desc.name);
  device.check("creating a buffer");
}

std::byte* GlBuffer::map() {
  device.gl.BindBuffer(GL_COPY_WRITE_BUFFER, handle);
  void* bytes =
      device.gl.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, static_cast<GLsizeiptr>(desc.size),
                               GL_MAP_READ_BIT | GL_MAP_WRITE_BIT);
  device.check("glMapBufferRange");
  if (!bytes) throw DriverError("glMapBufferRange returned null");
  return static_cast<std::byte*>(bytes);
}

void GlBuffer::unmap() {
  if (!device.gl.UnmapBuffer(GL_COPY_WRITE_BUFFER))
    throw DriverError("glUnmapBuffer says that the buffer's contents were lost");
}

std::unique_ptr<Buffer> GlDevice::create_buffer(const BufferDesc& desc) {
  return std::make_unique<GlBuffer>(*this, desc);
}

}  // namespace mangekyo::opengl
