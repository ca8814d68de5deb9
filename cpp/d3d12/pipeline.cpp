// Root signatures and pipeline states, from compiled shaders.
#include "device.hpp"
#include "library.hpp"

namespace mangekyo::d3d12 {
namespace {

D3D12_SHADER_BYTECODE bytecode(const std::string& code) { return {code.data(), code.size()}; }

ComPtr<ID3D12RootSignature> make_signature(const Device& device, const PipelineDesc& desc) {
  const std::vector<UINT> registers = dxgi::registers(desc);
  std::vector<D3D12_ROOT_PARAMETER> parameters(1 + desc.slots.size());
  std::vector<D3D12_DESCRIPTOR_RANGE> ranges(desc.slots.size());
  parameters[0].ParameterType = D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS;
  parameters[0].Constants = {0, 0, desc.constant_bytes / 4};
  for (size_t slot = 0; slot < desc.slots.size(); ++slot) {
    D3D12_ROOT_PARAMETER& parameter = parameters[1 + slot];
    if (desc.slots[slot] == Slot::texture) {
      ranges[slot] = {D3D12_DESCRIPTOR_RANGE_TYPE_SRV, 1, registers[slot], 0, 0};
      parameter.ParameterType = D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE;
      parameter.DescriptorTable = {1, &ranges[slot]};
    } else {
      const bool written = desc.slots[slot] == Slot::write_buffer;
      parameter.ParameterType =
          written ? D3D12_ROOT_PARAMETER_TYPE_UAV : D3D12_ROOT_PARAMETER_TYPE_SRV;
      parameter.Descriptor = {registers[slot], 0};
    }
  }
  constexpr auto kClamp = D3D12_TEXTURE_ADDRESS_MODE_CLAMP;
  const D3D12_STATIC_SAMPLER_DESC nearest{
      D3D12_FILTER_MIN_MAG_MIP_POINT, kClamp, kClamp, kClamp, 0, 1, D3D12_COMPARISON_FUNC_NEVER};
  const D3D12_ROOT_SIGNATURE_DESC layout{static_cast<UINT>(parameters.size()), parameters.data(), 1,
                                         &nearest};

  decltype(&D3D12SerializeRootSignature) serialise = nullptr;
  Library{"d3d12.dll"}.require(serialise, "D3D12SerializeRootSignature");
  ComPtr<ID3DBlob> blob;
  dxgi::check(serialise(&layout, D3D_ROOT_SIGNATURE_VERSION_1, blob.GetAddressOf(), nullptr),
              "D3D12SerializeRootSignature");
  ComPtr<ID3D12RootSignature> signature;
  DX_CHECK(device.handle, CreateRootSignature, device.node_mask, blob->GetBufferPointer(),
           blob->GetBufferSize(), IID_PPV_ARGS(signature.GetAddressOf()));
  return signature;
}

D3D12_GRAPHICS_PIPELINE_STATE_DESC graphics(const PipelineDesc& desc) {
  D3D12_GRAPHICS_PIPELINE_STATE_DESC state{};
  state.VS = bytecode(desc.vertex);
  state.PS = bytecode(desc.fragment);
  state.BlendState.RenderTarget[0] = {desc.additive,       FALSE,
                                      D3D12_BLEND_ONE,     D3D12_BLEND_ONE,
                                      D3D12_BLEND_OP_ADD,  D3D12_BLEND_ONE,
                                      D3D12_BLEND_ONE,     D3D12_BLEND_OP_ADD,
                                      D3D12_LOGIC_OP_NOOP, D3D12_COLOR_WRITE_ENABLE_ALL};
  state.SampleMask = UINT_MAX;
  state.RasterizerState = {D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE};
  state.RasterizerState.DepthClipEnable = TRUE;
  state.DepthStencilState = {desc.depth_test, D3D12_DEPTH_WRITE_MASK_ALL,
                             D3D12_COMPARISON_FUNC_LESS};
  state.PrimitiveTopologyType = desc.topology == Topology::points
                                    ? D3D12_PRIMITIVE_TOPOLOGY_TYPE_POINT
                                    : D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE;
  state.NumRenderTargets = 1;
  state.RTVFormats[0] = dxgi::kColourFormat;
  state.DSVFormat = dxgi::kDepthFormat;
  state.SampleDesc = {1, 0};
  return state;
}

}  // namespace

Pipeline::Pipeline(const Device& device, const PipelineDesc& desc)
    : mangekyo::Pipeline(desc), signature(make_signature(device, desc)) {
  if (desc.draws()) {
    D3D12_GRAPHICS_PIPELINE_STATE_DESC drawing = graphics(desc);
    drawing.pRootSignature = signature.Get();
    drawing.NodeMask = device.node_mask;
    DX_CHECK(device.handle, CreateGraphicsPipelineState, &drawing,
             IID_PPV_ARGS(state.GetAddressOf()));
  } else {
    const D3D12_COMPUTE_PIPELINE_STATE_DESC compute{signature.Get(), bytecode(desc.compute),
                                                    device.node_mask};
    DX_CHECK(device.handle, CreateComputePipelineState, &compute,
             IID_PPV_ARGS(state.GetAddressOf()));
  }
  state->SetName(dxgi::wide(desc.name).c_str());
}

std::unique_ptr<mangekyo::Pipeline> Device::create_pipeline(const PipelineDesc& desc) {
  return std::make_unique<Pipeline>(*this, desc);
}

}  // namespace mangekyo::d3d12
