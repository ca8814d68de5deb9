#include "device.hpp"

#include <algorithm>

namespace mangekyo::d3d11 {

Device::Device(ComPtr<IDXGIFactory2> factory, Opened opened, const OpenOptions& options)
    : handle(opened.device.Get()), opened_(std::move(opened)) {
  handle->GetImmediateContext(context.GetAddressOf());
  if (options.window) swapchain_.emplace(std::move(factory), handle, *options.window);

  // What no plan changes.
  constexpr auto kClamp = D3D11_TEXTURE_ADDRESS_CLAMP;
  const D3D11_SAMPLER_DESC nearest{
      D3D11_FILTER_MIN_MAG_MIP_POINT, kClamp, kClamp, kClamp,           0, 1,
      D3D11_COMPARISON_NEVER,         {},     0,      D3D11_FLOAT32_MAX};
  ComPtr<ID3D11SamplerState> sampler;
  DX_CHECK(handle, CreateSamplerState, &nearest, sampler.GetAddressOf());
  context->CSSetSamplers(0, 1, sampler.GetAddressOf());
  context->VSSetSamplers(0, 1, sampler.GetAddressOf());
  context->PSSetSamplers(0, 1, sampler.GetAddressOf());
  D3D11_RASTERIZER_DESC raster{D3D11_FILL_SOLID, D3D11_CULL_NONE};
  raster.DepthClipEnable = raster.ScissorEnable = TRUE;
  ComPtr<ID3D11RasterizerState> state;
  DX_CHECK(handle, CreateRasterizerState, &raster, state.GetAddressOf());
  context->RSSetState(state.Get());
}

Device::~Device() {
  context->ClearState();
  swapchain_.reset();
  context->Flush();
}

Facts Device::limits() {
  const bool full = handle->GetFeatureLevel() >= D3D_FEATURE_LEVEL_11_0;
  const bool computes = full || opened_
                                    .ask<D3D11_FEATURE_DATA_D3D10_X_HARDWARE_OPTIONS>(
                                        D3D11_FEATURE_D3D10_X_HARDWARE_OPTIONS)
                                    .ComputeShaders_Plus_RawAndStructuredBuffers_Via_Shader_4_x;
  std::vector<std::string> has{"draw", "sample_counts", "textures", "timestamps"};
  std::vector<std::string> extensions{full ? "model_5_0" : "model_4_0"};
  if (computes) has.insert(has.end(), {"compute", "vertex_buffers"});
  if (full) has.insert(has.end(), {"shared_memory", "atomics"});
  if (full &&
      opened_.ask<D3D11_FEATURE_DATA_DOUBLES>(D3D11_FEATURE_DOUBLES).DoublePrecisionFloatShaderOps)
    has.emplace_back("fp64");
  if (opened_.ask<D3D11_FEATURE_DATA_D3D11_OPTIONS>(D3D11_FEATURE_D3D11_OPTIONS)
          .ExtendedDoublesShaderInstructions)
    extensions.emplace_back("double_fma");
  if (opened_.ask<D3D11_FEATURE_DATA_D3D11_OPTIONS1>(D3D11_FEATURE_D3D11_OPTIONS1)
          .MapOnDefaultBuffers)
    has.emplace_back("host_memory");

  // A resource is sure to fit in a quarter of the memory, within 128 MiB and 2 GiB.
  const int64_t quarter = std::get<int64_t>(opened_.describe().at("memory_bytes")) / 4;
  const int64_t allocation =
      std::clamp(full ? quarter : 0, int64_t{128} << 20, (int64_t{2048} << 20) - 4);
  constexpr int64_t kGroups = D3D11_CS_DISPATCH_MAX_THREAD_GROUPS_PER_DIMENSION;
  Facts facts{
      {"features", has},
      {"extensions", extensions},
      {"max_allocation", allocation},
      {"max_binding",
       std::min(allocation, int64_t{4} << D3D11_REQ_BUFFER_RESOURCE_TEXEL_COUNT_2_TO_EXP)},
      {"binding_alignment", int64_t{D3D11_RAW_UAV_SRV_BYTE_ALIGNMENT}},
      {"max_buffers", int64_t{kMostSlots}},
      {"max_written_buffers", int64_t{full ? D3D11_PS_CS_UAV_REGISTER_COUNT : 1}},
      {"max_groups_x", kGroups},
      {"max_groups_y", kGroups},
      {"max_groups_z", full ? kGroups : 1},
      {"max_group_threads", int64_t{full ? 1024 : 768}},
      {"max_shared_bytes", int64_t{full ? 32768 : 16384}},
      {"max_image_size", int64_t{full ? 16384 : 8192}},
  };
  dxgi::add_budget(facts, opened_.adapter, 0);
  return facts;
}

std::vector<std::string> Device::take_messages() {
  return dxgi::take_messages<D3D11_MESSAGE>(dxgi::as<ID3D11InfoQueue>(opened_.device).Get(),
                                            D3D11_MESSAGE_SEVERITY_WARNING);
}

ComPtr<ID3D11Texture2D> Device::make_image(uint32_t width, uint32_t height, DXGI_FORMAT format,
                                           UINT bind, const std::string& name,
                                           const D3D11_SUBRESOURCE_DATA* data) const {
  // One that nothing can bind is for the CPU to read.
  const D3D11_TEXTURE2D_DESC desc{width,
                                  height,
                                  1,
                                  1,
                                  format,
                                  {1, 0},
                                  bind ? D3D11_USAGE_DEFAULT : D3D11_USAGE_STAGING,
                                  bind,
                                  bind ? 0u : UINT{D3D11_CPU_ACCESS_READ}};
  ComPtr<ID3D11Texture2D> image;
  DX_CHECK(handle, CreateTexture2D, &desc, data, image.GetAddressOf());
  dxgi::set_name(image.Get(), name);
  return image;
}

}  // namespace mangekyo::d3d11
