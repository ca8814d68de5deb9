#include <cstring>

#include "device.hpp"

namespace mangekyo::metal {

MetalTarget::MetalTarget(MetalDevice& device, const TargetDesc& desc)
    : Target(desc),
      device(device),
      color(device.new_texture({"colour", desc.width, desc.height}, color_format,
                               MTLTextureUsage::RenderTarget | MTLTextureUsage::ShaderRead)),
      depth(device.new_texture({"depth", desc.width, desc.height}, depth_format,
                               MTLTextureUsage::RenderTarget)) {}

void MetalTarget::read(std::byte* rgba) {
  const Pool pool;
  const UInt row = UInt{desc.width} * 4, size = row * desc.height;
  const auto staging = device.new_buffer("picture", size, MTLResourceOptions::StorageModeShared);
  device.blit_now([&](MTLBlitCommandEncoder* blit) {
    blit->copyFromTexture(color.get(), 0, 0, MTLOrigin{}, MTLSize{desc.width, desc.height, 1},
                          staging.get(), 0, row, /*bytes per 3-D slice*/ 0);
  });
  std::memcpy(rgba, staging->contents(), size);
}

std::unique_ptr<Target> MetalDevice::create_target(const TargetDesc& desc) {
  const Pool pool;
  return std::make_unique<MetalTarget>(*this, desc);
}

}  // namespace mangekyo::metal
