#include <algorithm>

#include "api.hpp"
#include "library.hpp"
#include "support.hpp"

namespace mangekyo::dxgi {
namespace {

constexpr UINT kMicrosoft = 0x1414, kBasicRenderDriver = 0x8c;

std::string narrow(const wchar_t* text) {
  char bytes[512] = {};
  WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes - 1, nullptr, nullptr);
  return bytes;
}

std::string driver_version(IDXGIAdapter1* adapter) {
  LARGE_INTEGER version;
  if (FAILED(adapter->CheckInterfaceSupport(__uuidof(IDXGIDevice), &version))) return "";
  std::string text;
  for (int shift = 48; shift >= 0; shift -= 16)
    text += std::to_string(version.QuadPart >> shift & 0xFFFF) + (shift ? "." : "");
  return text;
}

// DXVK's adapters answer to an interface of its own, and Wine's ntdll tells its version.
std::string layer(IDXGIAdapter1* adapter) {
  constexpr GUID kDxvk{
      0x3a6d8f2c, 0xb0e8, 0x4ab4, {0xb4, 0xdc, 0x4f, 0xd2, 0x48, 0x91, 0xbf, 0xa5}};
  ComPtr<IUnknown> interop;
  if (SUCCEEDED(adapter->QueryInterface(kDxvk, reinterpret_cast<void**>(interop.GetAddressOf()))))
    return "DXVK";
  return Library{"ntdll.dll"}.find("wine_get_version") ? "Wine" : "";
}

}  // namespace

ComPtr<IDXGIFactory2> create_factory() {
  HRESULT(WINAPI * create)(REFIID, void**) = nullptr;
  Library{"dxgi.dll"}.require(create, "CreateDXGIFactory1");
  ComPtr<IDXGIFactory2> factory;
  if (FAILED(create(IID_PPV_ARGS(factory.GetAddressOf())))) throw Unsupported("DXGI 1.2 is absent");
  return factory;
}

std::vector<ComPtr<IDXGIAdapter1>> adapters(IDXGIFactory2* factory) {
  std::vector<ComPtr<IDXGIAdapter1>> found;
  for (UINT index = 0;; ++index) {
    ComPtr<IDXGIAdapter1> adapter;
    const HRESULT result = factory->EnumAdapters1(index, adapter.GetAddressOf());
    if (result == DXGI_ERROR_NOT_FOUND) return found;
    check(result, "EnumAdapters1");
    found.push_back(adapter);
  }
}

Facts describe(IDXGIAdapter1* adapter, bool unified_memory, D3D_FEATURE_LEVEL level) {
  DXGI_ADAPTER_DESC1 desc;
  DX_CHECK(adapter, GetDesc1, &desc);
  // On a machine with no display driver, the Basic Render Driver lacks the flag.
  const bool software = (desc.Flags & DXGI_ADAPTER_FLAG_SOFTWARE) ||
                        (desc.VendorId == kMicrosoft && desc.DeviceId == kBasicRenderDriver);
  const bool shared = software || unified_memory;
  Facts facts{
      {"name", narrow(desc.Description)},
      {"kind", std::string(software         ? "software"
                           : unified_memory ? "integrated"
                                            : "discrete")},
      {"vendor_id", int64_t{desc.VendorId}},
      {"device_id", int64_t{desc.DeviceId}},
      {"luid", hex(&desc.AdapterLuid, sizeof desc.AdapterLuid)},
      {"driver_version", driver_version(adapter)},
      {"api_version", "FL " + std::to_string(level >> 12) + "_" + std::to_string(level >> 8 & 15)},
      {"memory_bytes",
       static_cast<int64_t>(desc.DedicatedVideoMemory + shared * desc.SharedSystemMemory)},
  };
  if (const std::string name = layer(adapter); !name.empty()) facts["layer"] = name;
  return facts;
}

void add_budget(Facts& limits, const ComPtr<IDXGIAdapter1>& adapter, UINT node) {
  const auto newer = as<IDXGIAdapter3>(adapter);
  DXGI_QUERY_VIDEO_MEMORY_INFO info{};
  if (newer && SUCCEEDED(newer->QueryVideoMemoryInfo(node, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, &info)))
    limits["free_bytes"] =
        static_cast<int64_t>(info.Budget - std::min(info.Budget, info.CurrentUsage));
}

}  // namespace mangekyo::dxgi
