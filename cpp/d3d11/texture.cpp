#include "device.hpp"

namespace mangekyo::d3d11 {

Texture::Texture(const Device& device, const TextureDesc& desc, const float* rgba)
    : mangekyo::Texture(desc) {
  const D3D11_SUBRESOURCE_DATA texels{rgba, 16 * desc.width};
  const auto image = device.make_image(desc.width, desc.height, dxgi::kTextureFormat,
                                       D3D11_BIND_SHADER_RESOURCE, desc.name, &texels);
  DX_CHECK(device.handle, CreateShaderResourceView, image.Get(), nullptr, view.GetAddressOf());
}

std::unique_ptr<mangekyo::Texture> Device::create_texture(const TextureDesc& desc,
                                                          const float* rgba) {
  return std::make_unique<Texture>(*this, desc, rgba);
}

}  // namespace mangekyo::d3d11
