#include "encoder.hpp"

namespace mangekyo::d3d12 {

Bindings::Bindings(const Device& device, const Plan& plan) : plan(plan) {
  constexpr auto kViews = D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV;
  UINT slots = 0, views = 0;
  for (const Program& program : plan.programs) {
    dxgi::require_one_use(program);
    for (const Binding& binding : program.bindings) ++(binding.texture ? views : slots);
  }
  moved_.reserve(slots + 2 * plan.max_commands);
  if (views) textures = device.make_heap(kViews, views);

  UINT64 offset = 0;
  for (const Program& program : plan.programs) {
    std::vector<UINT64>& own = roots.emplace_back();
    for (const Binding& binding : program.bindings) {
      if (binding.buffer) {
        own.push_back(static_cast<Buffer*>(binding.buffer)->address + binding.offset);
        continue;
      }
      device.handle->CreateShaderResourceView(
          static_cast<Texture*>(binding.texture)->resource.Get(), nullptr,
          {textures->GetCPUDescriptorHandleForHeapStart().ptr + static_cast<SIZE_T>(offset)});
      own.push_back(textures->GetGPUDescriptorHandleForHeapStart().ptr + offset);
      offset += device.handle->GetDescriptorHandleIncrementSize(kViews);
    }
  }
}

void Bindings::use(List* list, mangekyo::Buffer* any, D3D12_RESOURCE_STATES state) {
  Buffer& buffer = *static_cast<Buffer*>(any);
  if (buffer.state == state) return;
  // A first use promotes a buffer from the common state with no barrier.
  if (buffer.state == D3D12_RESOURCE_STATE_COMMON)
    moved_.push_back(&buffer);
  else
    transition(list, buffer.resource.Get(), buffer.state, state);
  buffer.state = state;
}

void Bindings::use(List* list, uint32_t index) {
  const Program& program = plan.programs[index];
  const PipelineDesc& desc = program.pipeline->desc;
  for (size_t slot = 0; slot < desc.slots.size(); ++slot) {
    if (desc.slots[slot] == Slot::texture) continue;
    Buffer& buffer = *static_cast<Buffer*>(program.bindings[slot].buffer);
    if (desc.slots[slot] == Slot::write_buffer) {
      use(list, &buffer, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
      continue;
    }
    // Promotion gives only the states that were used, so reading is entered by a barrier.
    const auto reading =
        D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE | D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE;
    if (buffer.state == D3D12_RESOURCE_STATE_COMMON)
      transition(list, buffer.resource.Get(), buffer.state, reading);
    use(list, &buffer, reading);
  }
}

void Bindings::decay() {
  for (Buffer* buffer : moved_) buffer->state = D3D12_RESOURCE_STATE_COMMON;
  moved_.clear();
}

void ListEncoder::start(List* next, ID3D12CommandAllocator* allocator) {
  list = next;
  DX_CHECK(list, Reset, allocator, nullptr);
  if (bindings_.textures) list->SetDescriptorHeaps(1, bindings_.textures.GetAddressOf());
  bound_.reset();
}

void ListEncoder::aim_at_target() {
  const Target& target = *static_cast<Target*>(bindings_.plan.target);
  const D3D12_VIEWPORT all{
      0, 0, static_cast<float>(target.desc.width), static_cast<float>(target.desc.height), 0, 1};
  list->OMSetRenderTargets(1, &target.colour_view, FALSE, &target.depth_view);
  list->RSSetViewports(1, &all);
  scissor_ = {};
}

const PipelineDesc& ListEncoder::bind(uint32_t program) {
  const Pipeline& pipeline = *static_cast<Pipeline*>(bindings_.plan.programs[program].pipeline);
  const PipelineDesc& desc = pipeline.desc;
  if (std::exchange(bound_, program) == program) return desc;
  const bool draws = desc.draws();
  list->SetPipelineState(pipeline.state.Get());
  if (draws) {
    list->SetGraphicsRootSignature(pipeline.signature.Get());
    list->IASetPrimitiveTopology(desc.topology == Topology::points
                                     ? D3D_PRIMITIVE_TOPOLOGY_POINTLIST
                                     : D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP);
  } else {
    bindings_.use(list, program);
    list->SetComputeRootSignature(pipeline.signature.Get());
  }
  for (UINT slot = 0; slot < desc.slots.size(); ++slot) {
    const UINT64 root = bindings_.roots[program][slot];
    if (desc.slots[slot] == Slot::write_buffer)
      list->SetComputeRootUnorderedAccessView(1 + slot, root);
    else if (desc.slots[slot] == Slot::texture)
      draws ? list->SetGraphicsRootDescriptorTable(1 + slot, {root})
            : list->SetComputeRootDescriptorTable(1 + slot, {root});
    else
      draws ? list->SetGraphicsRootShaderResourceView(1 + slot, root)
            : list->SetComputeRootShaderResourceView(1 + slot, root);
  }
  return desc;
}

void ListEncoder::dispatch(const Dispatch& command, const Constants& constants) {
  list->SetComputeRoot32BitConstants(0, bind(command.program).constant_bytes / 4, &constants, 0);
  list->Dispatch(command.groups[0], command.groups[1], command.groups[2]);
}

void ListEncoder::draw(const Draw& command, const Constants& constants) {
  list->SetGraphicsRoot32BitConstants(0, bind(command.program).constant_bytes / 4, &constants, 0);
  if (const std::pair rows{command.first_row, command.rows};
      std::exchange(scissor_, rows) != rows) {
    const D3D12_RECT band{0, static_cast<LONG>(command.first_row),
                          static_cast<LONG>(bindings_.plan.target->desc.width),
                          static_cast<LONG>(command.first_row + command.rows)};
    list->RSSetScissorRects(1, &band);
  }
  list->DrawInstanced(command.vertices, command.instances, 0, 0);
}

void ListEncoder::copy(const Copy& command) {
  bound_.reset();  // its buffers may change state here
  bindings_.use(list, command.source, D3D12_RESOURCE_STATE_COPY_SOURCE);
  bindings_.use(list, command.destination, D3D12_RESOURCE_STATE_COPY_DEST);
  list->CopyBufferRegion(
      static_cast<Buffer*>(command.destination)->resource.Get(), command.destination_offset,
      static_cast<Buffer*>(command.source)->resource.Get(), command.source_offset, command.size);
}

// Changes of state order all other uses, and copies into one buffer keep their order.
void ListEncoder::barrier() {
  const D3D12_RESOURCE_BARRIER all_writes{D3D12_RESOURCE_BARRIER_TYPE_UAV};
  list->ResourceBarrier(1, &all_writes);
}

}  // namespace mangekyo::d3d12
