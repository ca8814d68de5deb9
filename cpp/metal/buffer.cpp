#include "device.hpp"

namespace mangekyo::metal {

Owned<MTLBuffer> MetalDevice::new_buffer(const std::string& name, uint64_t size,
                                         MTLResourceOptions storage) {
  // Validation ends the process on a buffer that is too long, where a release run returns nil.
  auto buffer = size <= gpu->maxBufferLength() ? gpu->newBuffer(size, storage) : nullptr;
  if (!buffer) {
    throw TooLarge("Metal has no room for the " + std::to_string(size) + " bytes of " + name);
  }
  buffer->setLabel(ns_string(name));
  return buffer;
}

std::unique_ptr<Buffer> MetalDevice::create_buffer(const BufferDesc& desc) {
  if (desc.memory == Memory::pageable) throw Unsupported("Metal copies only between its buffers");
  const Pool pool;
  // Shared storage is system memory, which is all that Apple silicon has.
  const bool on_card = desc.memory == Memory::device && !gpu->hasUnifiedMemory();
  auto buffer = std::make_unique<MetalBuffer>(desc);
  buffer->handle = new_buffer(
      desc.name, desc.size,
      on_card ? MTLResourceOptions::StorageModePrivate : MTLResourceOptions::StorageModeShared);
  return buffer;
}

}  // namespace mangekyo::metal
