// Showing the target in a window.
#include "device.hpp"

namespace mangekyo::d3d11 {

void Device::present(mangekyo::Target& target, uint32_t, uint32_t) {
  swapchain_->fit(target.desc, [this] { context->Flush(); });
  context->CopyResource(swapchain_->image<ID3D11Texture2D>(0).Get(),
                        static_cast<Target&>(target).colour.Get());
  swapchain_->present();
}

}  // namespace mangekyo::d3d11
