// COM, adapters and windows, as both Direct3D backends use them.
#pragma once

#include <d3dcommon.h>
#include <dxgi1_5.h>
#include <wrl/client.h>

#include <functional>

#include "../device.hpp"

namespace mangekyo::dxgi {

using Microsoft::WRL::ComPtr;

constexpr DXGI_FORMAT kColourFormat = DXGI_FORMAT_R8G8B8A8_UNORM;
constexpr DXGI_FORMAT kDepthFormat = DXGI_FORMAT_D32_FLOAT;
constexpr DXGI_FORMAT kTextureFormat = DXGI_FORMAT_R32G32B32A32_FLOAT;

// Throws if `result` is a failure, and otherwise returns it.
HRESULT check(HRESULT result, const char* call);
#define DX_CHECK(object, method, ...) \
  ::mangekyo::dxgi::check((object)->method(__VA_ARGS__), #method)

// Null if the object lacks the interface.
template <class To, class From>
ComPtr<To> as(const ComPtr<From>& object) {
  ComPtr<To> other;
  object->QueryInterface(IID_PPV_ARGS(other.GetAddressOf()));
  return other;
}

std::wstring wide(const std::string& text);

template <class Object>
void set_name(Object* object, const std::string& name) {
  // WKPDID_D3DDebugObjectName, which would otherwise need a library to link to.
  constexpr GUID kName{0x429b8c22, 0x9188, 0x4b0c, {0x87, 0x42, 0xac, 0xb0, 0xbf, 0x85, 0xc2, 0}};
  object->SetPrivateData(kName, static_cast<UINT>(name.size()), name.data());
}

// The warnings and errors that an info queue of either API holds.
template <class Message, class InfoQueue, class Severity>
std::vector<std::string> take_messages(InfoQueue* queue, Severity least_severe) {
  std::vector<std::string> texts;
  for (UINT64 index = 0; queue && index < queue->GetNumStoredMessages(); ++index) {
    SIZE_T size = 0;
    DX_CHECK(queue, GetMessage, index, nullptr, &size);
    std::vector<Message> message(size / sizeof(Message) + 1);
    DX_CHECK(queue, GetMessage, index, message.data(), &size);
    if (message[0].Severity <= least_severe) texts.emplace_back(message[0].pDescription);
  }
  if (queue) queue->ClearStoredMessages();
  return texts;
}

// Each slot's register: written buffers count up from u0, and the others from t0.
std::vector<UINT> registers(const PipelineDesc& desc);
// Direct3D gives a whole buffer one use at a time.
void require_one_use(const Program& program);

ComPtr<IDXGIFactory2> create_factory();
std::vector<ComPtr<IDXGIAdapter1>> adapters(IDXGIFactory2* factory);
Facts describe(IDXGIAdapter1* adapter, bool unified_memory, D3D_FEATURE_LEVEL level);
// Adds the video memory that is free, where Windows tells it.
void add_budget(Facts& limits, const ComPtr<IDXGIAdapter1>& adapter, UINT node);

// Its images have the target's size, and Windows stretches them to the window.
class Swapchain {
 public:
  Swapchain(ComPtr<IDXGIFactory2> factory, IUnknown* presenter, const Window& window);

  // `wait_idle` is called before images are replaced.
  void fit(const TargetDesc& size, const std::function<void()>& wait_idle);
  template <class Image>
  ComPtr<Image> image(UINT index) const {
    ComPtr<Image> found;
    DX_CHECK(chain, GetBuffer, index, IID_PPV_ARGS(found.GetAddressOf()));
    return found;
  }
  void present() const;

  static constexpr UINT kImages = 3;
  ComPtr<IDXGISwapChain1> chain;

 private:
  ComPtr<IDXGIFactory2> factory_;
  IUnknown* presenter_;
  HWND window_;
  bool vsync_;
  BOOL tears_ = FALSE;
  TargetDesc size_{};
};

}  // namespace mangekyo::dxgi
