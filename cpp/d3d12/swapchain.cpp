// Showing the target in a window.
#include "device.hpp"

namespace mangekyo::d3d12 {

void Device::present(mangekyo::Target& target, uint32_t, uint32_t) {
  swapchain_->fit(target.desc, [this] { wait_idle(); });
  const UINT index = dxgi::as<IDXGISwapChain3>(swapchain_->chain)->GetCurrentBackBufferIndex();
  auto& [allocator, list, done] = presenters_[index];
  wait(done);
  dxgi::check(allocator->Reset(), "Reset");
  DX_CHECK(list, Reset, allocator.Get(), nullptr);

  ID3D12Resource* const colour = static_cast<Target&>(target).colour.Get();
  const auto image = swapchain_->image<ID3D12Resource>(index);
  transition(list.Get(), colour, D3D12_RESOURCE_STATE_RENDER_TARGET,
             D3D12_RESOURCE_STATE_COPY_SOURCE);
  transition(list.Get(), image.Get(), D3D12_RESOURCE_STATE_PRESENT, D3D12_RESOURCE_STATE_COPY_DEST);
  list->CopyResource(image.Get(), colour);
  transition(list.Get(), image.Get(), D3D12_RESOURCE_STATE_COPY_DEST, D3D12_RESOURCE_STATE_PRESENT);
  transition(list.Get(), colour, D3D12_RESOURCE_STATE_COPY_SOURCE,
             D3D12_RESOURCE_STATE_RENDER_TARGET);
  dxgi::check(list->Close(), "Close");
  ID3D12CommandList* const one = list.Get();
  queue->ExecuteCommandLists(1, &one);
  swapchain_->present();
  done = signal();
}

}  // namespace mangekyo::d3d12
