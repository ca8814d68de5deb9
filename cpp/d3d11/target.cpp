#include "device.hpp"

namespace mangekyo::d3d11 {

Target::Target(const Device& device, const TargetDesc& desc)
    : mangekyo::Target(desc),
      device(device),
      colour(device.make_image(desc.width, desc.height, dxgi::kColourFormat,
                               D3D11_BIND_RENDER_TARGET, "colour")) {
  const auto depth = device.make_image(desc.width, desc.height, dxgi::kDepthFormat,
                                       D3D11_BIND_DEPTH_STENCIL, "depth");
  DX_CHECK(device.handle, CreateRenderTargetView, colour.Get(), nullptr,
           colour_view.GetAddressOf());
  DX_CHECK(device.handle, CreateDepthStencilView, depth.Get(), nullptr, depth_view.GetAddressOf());
}

void Target::read(std::byte* rgba) {
  const auto staged =
      device.make_image(desc.width, desc.height, dxgi::kColourFormat, 0, "staged image");
  device.context->CopyResource(staged.Get(), colour.Get());
  D3D11_MAPPED_SUBRESOURCE mapped;
  DX_CHECK(device.context, Map, staged.Get(), 0, D3D11_MAP_READ, 0, &mapped);
  copy_rows(rgba, 4 * desc.width, static_cast<std::byte*>(mapped.pData), mapped.RowPitch,
            4 * desc.width, desc.height);
  device.context->Unmap(staged.Get(), 0);
}

std::unique_ptr<mangekyo::Target> Device::create_target(const TargetDesc& desc) {
  return std::make_unique<Target>(*this, desc);
}

}  // namespace mangekyo::d3d11
