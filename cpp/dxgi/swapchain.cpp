#include "api.hpp"

namespace mangekyo::dxgi {

Swapchain::Swapchain(ComPtr<IDXGIFactory2> factory, IUnknown* presenter, const Window& window)
    : factory_(std::move(factory)),
      presenter_(presenter),
      window_(static_cast<HWND>(window.native)),
      vsync_(window.vsync) {
  // Without tearing, a flip waits for the compositor even when vsync is off.
  if (const auto newer = as<IDXGIFactory5>(factory_); newer && !vsync_)
    newer->CheckFeatureSupport(DXGI_FEATURE_PRESENT_ALLOW_TEARING, &tears_, sizeof tears_);
}

void Swapchain::fit(const TargetDesc& size, const std::function<void()>& wait_idle) {
  if (size.width == size_.width && size.height == size_.height) return;
  const UINT flags = tears_ ? DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING : 0;
  if (chain) {
    wait_idle();
    DX_CHECK(chain, ResizeBuffers, kImages, size.width, size.height, kColourFormat, flags);
  } else {
    const DXGI_SWAP_CHAIN_DESC1 desc{size.width,
                                     size.height,
                                     kColourFormat,
                                     FALSE,
                                     {1, 0},
                                     DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                     kImages,
                                     DXGI_SCALING_STRETCH,
                                     DXGI_SWAP_EFFECT_FLIP_DISCARD,
                                     DXGI_ALPHA_MODE_UNSPECIFIED,
                                     flags};
    DX_CHECK(factory_, CreateSwapChainForHwnd, presenter_, window_, &desc, nullptr, nullptr,
             chain.GetAddressOf());
    DX_CHECK(factory_, MakeWindowAssociation, window_, DXGI_MWA_NO_ALT_ENTER);
  }
  size_ = size;
}

void Swapchain::present() const {
  DX_CHECK(chain, Present, vsync_ ? 1 : 0, tears_ ? DXGI_PRESENT_ALLOW_TEARING : 0);
}

}  // namespace mangekyo::dxgi
