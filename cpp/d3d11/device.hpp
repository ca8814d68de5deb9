// The Direct3D 11 backend's objects.
#pragma once

#include <d3d11_4.h>

#include "dxgi/api.hpp"
#include "support.hpp"

namespace mangekyo::d3d11 {

using dxgi::ComPtr;

constexpr UINT kMostSlots = 32;

// An adapter, and a device on it.
struct Opened {
  ComPtr<IDXGIAdapter1> adapter;
  ComPtr<ID3D11Device> device;

  Facts describe() const;
  // Zeroed where the runtime is too old to know the question.
  template <class Data>
  Data ask(D3D11_FEATURE feature) const {
    Data data{};
    return SUCCEEDED(device->CheckFeatureSupport(feature, &data, sizeof data)) ? data : Data{};
  }
};

class Device final : public mangekyo::Device {
 public:
  Device(ComPtr<IDXGIFactory2> factory, Opened opened, const OpenOptions& options);
  ~Device() override;

  Facts adapter() override { return opened_.describe(); }
  Facts limits() override;
  std::vector<std::string> take_messages() override;

  std::unique_ptr<mangekyo::Buffer> create_buffer(const BufferDesc& desc) override;
  std::unique_ptr<mangekyo::Texture> create_texture(const TextureDesc& desc,
                                                    const float* rgba) override;
  std::unique_ptr<mangekyo::Pipeline> create_pipeline(const PipelineDesc& desc) override;
  std::unique_ptr<mangekyo::Queue> create_queue(const Plan& plan) override;
  std::unique_ptr<mangekyo::Target> create_target(const TargetDesc& desc) override;
  void present(mangekyo::Target& target, uint32_t width, uint32_t height) override;

  ComPtr<ID3D11Texture2D> make_image(uint32_t width, uint32_t height, DXGI_FORMAT format, UINT bind,
                                     const std::string& name,
                                     const D3D11_SUBRESOURCE_DATA* data = nullptr) const;

  ID3D11Device* const handle;
  ComPtr<ID3D11DeviceContext> context;

 private:
  Opened opened_;
  std::optional<dxgi::Swapchain> swapchain_;
};

// Kernels see it as raw words, since a structured buffer keeps one element size for life.
struct Buffer final : mangekyo::Buffer {
  Buffer(const Device& device, const BufferDesc& desc);
  std::byte* map() override;
  void unmap() override { device.context->Unmap(handle.Get(), 0); }

  const Device& device;
  ComPtr<ID3D11Buffer> handle;
};

struct Texture final : mangekyo::Texture {
  Texture(const Device& device, const TextureDesc& desc, const float* rgba);
  ComPtr<ID3D11ShaderResourceView> view;
};

struct Pipeline final : mangekyo::Pipeline {
  Pipeline(const Device& device, const PipelineDesc& desc);

  ComPtr<ID3D11ComputeShader> compute;
  ComPtr<ID3D11VertexShader> vertex;
  ComPtr<ID3D11PixelShader> pixel;
  ComPtr<ID3D11BlendState> blend;
  ComPtr<ID3D11DepthStencilState> depth;
};

struct Target final : mangekyo::Target {
  Target(const Device& device, const TargetDesc& desc);
  void read(std::byte* rgba) override;

  const Device& device;
  ComPtr<ID3D11Texture2D> colour;
  ComPtr<ID3D11RenderTargetView> colour_view;
  ComPtr<ID3D11DepthStencilView> depth_view;
};

}  // namespace mangekyo::d3d11
