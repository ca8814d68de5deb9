// Commands into a command list.
#pragma once

#include "device.hpp"

namespace mangekyo::d3d12 {

// What a plan's encoders share.
struct Bindings {
  Bindings(const Device& device, const Plan& plan);

  // Moves buffers to the states that a use needs. Only the main encoder's thread calls these.
  void use(List* list, mangekyo::Buffer* buffer, D3D12_RESOURCE_STATES state);
  void use(List* list, uint32_t program);
  // Buffers fall back to the common state when a submission ends.
  void decay();

  const Plan& plan;
  ComPtr<ID3D12DescriptorHeap> textures;
  std::vector<std::vector<UINT64>> roots;  // by program and slot: an address, or a descriptor

 private:
  std::vector<Buffer*> moved_;
};

// Aligned so that the encoders of different threads share no cache line.
class alignas(64) ListEncoder final : public Encoder {
 public:
  explicit ListEncoder(Bindings& bindings) : bindings_(bindings) {}

  void start(List* next, ID3D12CommandAllocator* allocator);
  void aim_at_target();

  void dispatch(const Dispatch& command, const Constants& constants) override;
  void draw(const Draw& command, const Constants& constants) override;
  void copy(const Copy& command) override;
  void barrier() override;
  void forget_bindings() { bound_.reset(); }

  List* list = nullptr;

 private:
  const PipelineDesc& bind(uint32_t program);

  Bindings& bindings_;
  std::optional<uint32_t> bound_;
  std::pair<uint32_t, uint32_t> scissor_;
};

}  // namespace mangekyo::d3d12
