#include "encoder.hpp"

namespace mangekyo::d3d11 {
namespace {

ID3D11Buffer* handle_of(mangekyo::Buffer* buffer) {
  return static_cast<Buffer*>(buffer)->handle.Get();
}

}  // namespace

ContextEncoder::ContextEncoder(const Device& device, const Plan& plan)
    : context_(device.context.Get()), plan_(plan) {
  for (const Program& program : plan.programs) views_.push_back(make_views(device, program));
  const D3D11_BUFFER_DESC desc{sizeof(Constants), D3D11_USAGE_DYNAMIC, D3D11_BIND_CONSTANT_BUFFER,
                               D3D11_CPU_ACCESS_WRITE};
  DX_CHECK(device.handle, CreateBuffer, &desc, nullptr, constants_.GetAddressOf());
}

ContextEncoder::Views ContextEncoder::make_views(const Device& device, const Program& program) {
  dxgi::require_one_use(program);
  Views views;
  for (size_t slot = 0; slot < program.bindings.size(); ++slot) {
    const Binding& binding = program.bindings[slot];
    const auto first = static_cast<UINT>(binding.offset / 4),
               words = static_cast<UINT>(binding.size / 4);
    if (binding.texture) {
      views.read.push_back(static_cast<Texture*>(binding.texture)->view.Get());
    } else if (program.pipeline->desc.slots[slot] == Slot::write_buffer) {
      D3D11_UNORDERED_ACCESS_VIEW_DESC desc{DXGI_FORMAT_R32_TYPELESS, D3D11_UAV_DIMENSION_BUFFER};
      desc.Buffer = {first, words, D3D11_BUFFER_UAV_FLAG_RAW};
      ComPtr<ID3D11UnorderedAccessView> view;
      DX_CHECK(device.handle, CreateUnorderedAccessView, handle_of(binding.buffer), &desc,
               view.GetAddressOf());
      owned_.emplace_back(view.Get());
      views.written.push_back(view.Get());
    } else {
      D3D11_SHADER_RESOURCE_VIEW_DESC desc{DXGI_FORMAT_R32_TYPELESS, D3D11_SRV_DIMENSION_BUFFEREX};
      desc.BufferEx = {first, words, D3D11_BUFFEREX_SRV_FLAG_RAW};
      ComPtr<ID3D11ShaderResourceView> view;
      DX_CHECK(device.handle, CreateShaderResourceView, handle_of(binding.buffer), &desc,
               view.GetAddressOf());
      owned_.emplace_back(view.Get());
      views.read.push_back(view.Get());
    }
  }
  return views;
}

void ContextEncoder::aim_at_target(const Pass& pass) {
  const Target& target = *static_cast<Target*>(plan_.target);
  const D3D11_VIEWPORT all{
      0, 0, static_cast<float>(target.desc.width), static_cast<float>(target.desc.height), 0, 1};
  context_->OMSetRenderTargets(1, target.colour_view.GetAddressOf(), target.depth_view.Get());
  context_->RSSetViewports(1, &all);
  scissor_ = {};
  if (!pass.clear) return;
  context_->ClearRenderTargetView(target.colour_view.Get(), pass.clear->data());
  context_->ClearDepthStencilView(target.depth_view.Get(), D3D11_CLEAR_DEPTH, 1, 0);
}

void ContextEncoder::set_views(uint32_t program, bool present) {
  static constexpr ID3D11ShaderResourceView* kNoReads[kMostSlots]{};
  static constexpr ID3D11UnorderedAccessView* kNoWrites[kMostSlots]{};
  const Views& views = views_[program];
  const auto reads = static_cast<UINT>(views.read.size()),
             writes = static_cast<UINT>(views.written.size());
  ID3D11ShaderResourceView* const* read = present ? views.read.data() : kNoReads;
  if (writes)
    context_->CSSetUnorderedAccessViews(0, writes, present ? views.written.data() : kNoWrites,
                                        nullptr);
  if (!reads) return;
  if (plan_.programs[program].pipeline->desc.draws()) {
    context_->VSSetShaderResources(0, reads, read);
    context_->PSSetShaderResources(0, reads, read);
  } else {
    context_->CSSetShaderResources(0, reads, read);
  }
}

void ContextEncoder::unbind() {
  if (bound_) set_views(*std::exchange(bound_, std::nullopt), false);
}

void ContextEncoder::bind(uint32_t program, const Constants& constants) {
  const Pipeline& pipeline = *static_cast<Pipeline*>(plan_.programs[program].pipeline);
  D3D11_MAPPED_SUBRESOURCE mapped;
  DX_CHECK(context_, Map, constants_.Get(), 0, D3D11_MAP_WRITE_DISCARD, 0, &mapped);
  std::memcpy(mapped.pData, &constants, pipeline.desc.constant_bytes);
  context_->Unmap(constants_.Get(), 0);
  if (bound_ == program) return;
  unbind();
  bound_ = program;
  set_views(program, true);
  if (!pipeline.desc.draws()) {
    context_->CSSetShader(pipeline.compute.Get(), nullptr, 0);
    context_->CSSetConstantBuffers(0, 1, constants_.GetAddressOf());
    return;
  }
  context_->VSSetShader(pipeline.vertex.Get(), nullptr, 0);
  context_->PSSetShader(pipeline.pixel.Get(), nullptr, 0);
  context_->VSSetConstantBuffers(0, 1, constants_.GetAddressOf());
  context_->PSSetConstantBuffers(0, 1, constants_.GetAddressOf());
  context_->OMSetBlendState(pipeline.blend.Get(), nullptr, UINT_MAX);
  context_->OMSetDepthStencilState(pipeline.depth.Get(), 0);
  context_->IASetPrimitiveTopology(pipeline.desc.topology == Topology::points
                                       ? D3D11_PRIMITIVE_TOPOLOGY_POINTLIST
                                       : D3D11_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP);
}

void ContextEncoder::dispatch(const Dispatch& command, const Constants& constants) {
  bind(command.program, constants);
  context_->Dispatch(command.groups[0], command.groups[1], command.groups[2]);
}

void ContextEncoder::draw(const Draw& command, const Constants& constants) {
  bind(command.program, constants);
  if (const std::pair rows{command.first_row, command.rows};
      std::exchange(scissor_, rows) != rows) {
    const D3D11_RECT band{0, static_cast<LONG>(command.first_row),
                          static_cast<LONG>(plan_.target->desc.width),
                          static_cast<LONG>(command.first_row + command.rows)};
    context_->RSSetScissorRects(1, &band);
  }
  context_->DrawInstanced(command.vertices, command.instances, 0, 0);
}

void ContextEncoder::copy(const Copy& command) {
  const auto from = static_cast<UINT>(command.source_offset);
  const D3D11_BOX range{from, 0, 0, from + static_cast<UINT>(command.size), 1, 1};
  context_->CopySubresourceRegion(handle_of(command.destination), 0,
                                  static_cast<UINT>(command.destination_offset), 0, 0,
                                  handle_of(command.source), 0, &range);
}

}  // namespace mangekyo::d3d11
