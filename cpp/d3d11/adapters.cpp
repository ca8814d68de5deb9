#include <cstdlib>

#include "device.hpp"
#include "library.hpp"

namespace mangekyo::d3d11 {
namespace {

// From the highest, or from the one that MANGEKYO_D3D11_LEVEL names.
std::vector<D3D_FEATURE_LEVEL> feature_levels() {
  const std::pair<const char*, D3D_FEATURE_LEVEL> all[]{{"11_1", D3D_FEATURE_LEVEL_11_1},
                                                        {"11_0", D3D_FEATURE_LEVEL_11_0},
                                                        {"10_1", D3D_FEATURE_LEVEL_10_1},
                                                        {"10_0", D3D_FEATURE_LEVEL_10_0}};
  const char* const wanted = std::getenv("MANGEKYO_D3D11_LEVEL");
  std::vector<D3D_FEATURE_LEVEL> levels;
  for (const auto& [name, level] : all)
    if (!levels.empty() || !wanted || !*wanted || std::string(wanted) == name)
      levels.push_back(level);
  if (levels.empty()) throw UsageError("MANGEKYO_D3D11_LEVEL must be 11_1, 11_0, 10_1 or 10_0");
  return levels;
}

// Null if the adapter has no Direct3D 11, or if validation is asked for and not installed.
ComPtr<ID3D11Device> create_device(IDXGIAdapter1* adapter, UINT flags) {
  PFN_D3D11_CREATE_DEVICE create = nullptr;
  Library{"d3d11.dll"}.require(create, "D3D11CreateDevice");
  const std::vector<D3D_FEATURE_LEVEL> levels = feature_levels();
  ComPtr<ID3D11Device> device;
  create(adapter, D3D_DRIVER_TYPE_UNKNOWN, nullptr, flags, levels.data(),
         static_cast<UINT>(levels.size()), D3D11_SDK_VERSION, device.GetAddressOf(), nullptr,
         nullptr);
  return device;
}

std::vector<Facts> list_adapters() {
  std::vector<Facts> list;
  int64_t index = 0;
  for (const auto& adapter : dxgi::adapters(dxgi::create_factory().Get())) {
    if (const auto device = create_device(adapter.Get(), 0))
      list.emplace_back(Opened{adapter, device}.describe())["index"] = index;
    ++index;
  }
  return list;
}

std::unique_ptr<mangekyo::Device> open(const OpenOptions& options) {
  const auto factory = dxgi::create_factory();
  const auto adapters = dxgi::adapters(factory.Get());
  if (options.adapter >= adapters.size()) throw Unsupported("the Direct3D 11 adapter is gone");
  Opened opened{adapters[options.adapter]};
  if (options.debug) opened.device = create_device(opened.adapter.Get(), D3D11_CREATE_DEVICE_DEBUG);
  if (!opened.device) opened.device = create_device(opened.adapter.Get(), 0);
  if (!opened.device) throw DriverError("D3D11CreateDevice failed");
  return std::make_unique<Device>(factory, std::move(opened), options);
}

}  // namespace

Facts Opened::describe() const {
  const auto options = ask<D3D11_FEATURE_DATA_D3D11_OPTIONS2>(D3D11_FEATURE_D3D11_OPTIONS2);
  return dxgi::describe(adapter.Get(), options.UnifiedMemoryArchitecture,
                        device->GetFeatureLevel());
}

Backend backend() { return {"dx11", list_adapters, open}; }

}  // namespace mangekyo::d3d11
