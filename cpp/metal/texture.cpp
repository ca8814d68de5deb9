#include <cstring>

#include "device.hpp"

namespace mangekyo::metal {

Owned<MTLTexture> MetalDevice::new_texture(const TextureDesc& desc, MTLPixelFormat format,
                                           MTLTextureUsage usage) {
  const auto descriptor = create<MTLTextureDescriptor>();
  descriptor->setPixelFormat(format);
  descriptor->setWidth(desc.width);
  descriptor->setHeight(desc.height);
  descriptor->setStorageMode(MTLStorageMode::Private);
  descriptor->setUsage(usage);
  auto texture = gpu->newTexture(descriptor.get());
  if (!texture) throw TooLarge("Metal has no room for the texture " + desc.name);
  texture->setLabel(ns_string(desc.name));
  return texture;
}

std::unique_ptr<Texture> MetalDevice::create_texture(const TextureDesc& desc, const float* rgba) {
  const Pool pool;
  auto texture = std::make_unique<MetalTexture>(desc);
  texture->handle = new_texture(desc, MTLPixelFormat::RGBA32Float, MTLTextureUsage::ShaderRead);

  const UInt row = desc.width * 4 * sizeof(float), size = row * desc.height;
  const auto staging = new_buffer(desc.name, size, MTLResourceOptions::StorageModeShared);
  std::memcpy(staging->contents(), rgba, size);
  blit_now([&](MTLBlitCommandEncoder* blit) {
    blit->copyToTexture(staging.get(), 0, row, /*bytes per 3-D slice*/ 0,
                        MTLSize{desc.width, desc.height, 1}, texture->handle.get(), 0, 0,
                        MTLOrigin{});
  });
  return texture;
}

}  // namespace mangekyo::metal
