#include "device.hpp"

namespace mangekyo::d3d12 {

Target::Target(Device& device, const TargetDesc& desc)
    : mangekyo::Target(desc),
      device(device),
      colour(device.make_resource(image_desc(desc.width, desc.height, dxgi::kColourFormat,
                                             D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET),
                                  Memory::device, D3D12_RESOURCE_STATE_RENDER_TARGET, "colour")),
      depth(device.make_resource(image_desc(desc.width, desc.height, dxgi::kDepthFormat,
                                            D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL),
                                 Memory::device, D3D12_RESOURCE_STATE_DEPTH_WRITE, "depth")),
      colour_heap(device.make_heap(D3D12_DESCRIPTOR_HEAP_TYPE_RTV, 1)),
      depth_heap(device.make_heap(D3D12_DESCRIPTOR_HEAP_TYPE_DSV, 1)),
      colour_view(colour_heap->GetCPUDescriptorHandleForHeapStart()),
      depth_view(depth_heap->GetCPUDescriptorHandleForHeapStart()) {
  device.handle->CreateRenderTargetView(colour.Get(), nullptr, colour_view);
  device.handle->CreateDepthStencilView(depth.Get(), nullptr, depth_view);
}

void Target::read(std::byte* rgba) {
  StagedImage staged(device, colour.Get(), desc.height, 4 * desc.width);
  device.run_now([&](List* list) {
    transition(list, colour.Get(), D3D12_RESOURCE_STATE_RENDER_TARGET,
               D3D12_RESOURCE_STATE_COPY_SOURCE);
    list->CopyTextureRegion(&staged.in_buffer, 0, 0, 0, &staged.in_image, nullptr);
    transition(list, colour.Get(), D3D12_RESOURCE_STATE_COPY_SOURCE,
               D3D12_RESOURCE_STATE_RENDER_TARGET);
  });
  staged.read(rgba);
}

std::unique_ptr<mangekyo::Target> Device::create_target(const TargetDesc& desc) {
  return std::make_unique<Target>(*this, desc);
}

}  // namespace mangekyo::d3d12
