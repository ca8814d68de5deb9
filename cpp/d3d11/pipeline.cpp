// Shaders and their fixed state, from compiled code.
#include "device.hpp"

namespace mangekyo::d3d11 {

Pipeline::Pipeline(const Device& device, const PipelineDesc& desc) : mangekyo::Pipeline(desc) {
  if (desc.slots.size() > kMostSlots)
    throw Unsupported(desc.name + " has too many buffers and textures");
  if (!desc.draws()) {
    DX_CHECK(device.handle, CreateComputeShader, desc.compute.data(), desc.compute.size(), nullptr,
             compute.GetAddressOf());
    dxgi::set_name(compute.Get(), desc.name);
    return;
  }
  DX_CHECK(device.handle, CreateVertexShader, desc.vertex.data(), desc.vertex.size(), nullptr,
           vertex.GetAddressOf());
  DX_CHECK(device.handle, CreatePixelShader, desc.fragment.data(), desc.fragment.size(), nullptr,
           pixel.GetAddressOf());
  dxgi::set_name(vertex.Get(), desc.name);
  dxgi::set_name(pixel.Get(), desc.name);

  D3D11_BLEND_DESC adding{};
  adding.RenderTarget[0] = {
      desc.additive,   D3D11_BLEND_ONE, D3D11_BLEND_ONE,    D3D11_BLEND_OP_ADD,
      D3D11_BLEND_ONE, D3D11_BLEND_ONE, D3D11_BLEND_OP_ADD, D3D11_COLOR_WRITE_ENABLE_ALL};
  DX_CHECK(device.handle, CreateBlendState, &adding, blend.GetAddressOf());
  const D3D11_DEPTH_STENCIL_DESC nearer{desc.depth_test, D3D11_DEPTH_WRITE_MASK_ALL,
                                        D3D11_COMPARISON_LESS};
  DX_CHECK(device.handle, CreateDepthStencilState, &nearer, depth.GetAddressOf());
}

std::unique_ptr<mangekyo::Pipeline> Device::create_pipeline(const PipelineDesc& desc) {
  return std::make_unique<Pipeline>(*this, desc);
}

}  // namespace mangekyo::d3d11
