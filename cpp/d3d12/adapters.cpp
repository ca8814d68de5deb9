#include "device.hpp"
#include "library.hpp"

namespace mangekyo::d3d12 {
namespace {

std::vector<Node> find_nodes(IDXGIFactory2* factory) {
  PFN_D3D12_CREATE_DEVICE create = nullptr;
  Library{"d3d12.dll"}.require(create, "D3D12CreateDevice");
  std::vector<Node> nodes;
  for (const auto& adapter : dxgi::adapters(factory)) {
    ComPtr<ID3D12Device> device;
    if (FAILED(create(adapter.Get(), D3D_FEATURE_LEVEL_11_0, IID_PPV_ARGS(device.GetAddressOf()))))
      continue;
    for (UINT node = 0; node < device->GetNodeCount(); ++node)
      nodes.push_back({adapter, device, node});
  }
  return nodes;
}

std::vector<Facts> list_adapters() {
  std::vector<Facts> list;
  for (const Node& node : find_nodes(dxgi::create_factory().Get())) list.push_back(node.describe());
  return list;
}

// The layer comes with Windows's optional Graphics Tools. Turning it on ends any device that this
// process has already, so it is done once.
void enable_validation() {
  [[maybe_unused]] static const bool enabled = [] {
    PFN_D3D12_GET_DEBUG_INTERFACE get = nullptr;
    Library{"d3d12.dll"}.require(get, "D3D12GetDebugInterface");
    ComPtr<ID3D12Debug> debug;
    if (FAILED(get(IID_PPV_ARGS(debug.GetAddressOf())))) return false;
    debug->EnableDebugLayer();
    return true;
  }();
}

std::unique_ptr<mangekyo::Device> open(const OpenOptions& options) {
  if (options.debug) enable_validation();
  const auto factory = dxgi::create_factory();
  const std::vector<Node> nodes = find_nodes(factory.Get());
  if (options.adapter >= nodes.size()) throw Unsupported("the Direct3D 12 adapter is gone");
  return std::make_unique<Device>(factory, nodes[options.adapter], options);
}

}  // namespace

Facts Node::describe() const {
  const D3D_FEATURE_LEVEL levels[]{D3D_FEATURE_LEVEL_11_0, D3D_FEATURE_LEVEL_11_1,
                                   D3D_FEATURE_LEVEL_12_0, D3D_FEATURE_LEVEL_12_1};
  const auto level =
      ask(D3D12_FEATURE_FEATURE_LEVELS, D3D12_FEATURE_DATA_FEATURE_LEVELS{4, levels});
  const auto memory = ask(D3D12_FEATURE_ARCHITECTURE, D3D12_FEATURE_DATA_ARCHITECTURE{index});
  Facts facts = dxgi::describe(adapter.Get(), memory.UMA, level.MaxSupportedFeatureLevel);
  facts["node"] = int64_t{index};
  return facts;
}

Backend backend() { return {"dx12", list_adapters, open}; }

}  // namespace mangekyo::d3d12
