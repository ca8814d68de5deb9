// The Direct3D 12 backend's objects.
#pragma once

#include <d3d12.h>
#include <d3d12sdklayers.h>

#include "dxgi/api.hpp"
#include "support.hpp"

namespace mangekyo::d3d12 {

using dxgi::ComPtr;
using List = ID3D12GraphicsCommandList;

// One GPU. A linked adapter has several.
struct Node {
  ComPtr<IDXGIAdapter1> adapter;
  ComPtr<ID3D12Device> device;
  UINT index;

  Facts describe() const;
  // Zeroed where the runtime is too old to know the question.
  template <class Data>
  Data ask(D3D12_FEATURE feature, Data data = {}) const {
    return SUCCEEDED(device->CheckFeatureSupport(feature, &data, sizeof data)) ? data : Data{};
  }
};

class Device final : public mangekyo::Device {
 public:
  Device(ComPtr<IDXGIFactory2> factory, Node node, const OpenOptions& options);
  ~Device() override;

  Facts adapter() override { return node_.describe(); }
  Facts limits() override;
  std::vector<std::string> take_messages() override;

  std::unique_ptr<mangekyo::Buffer> create_buffer(const BufferDesc& desc) override;
  std::unique_ptr<mangekyo::Texture> create_texture(const TextureDesc& desc,
                                                    const float* rgba) override;
  std::unique_ptr<mangekyo::Pipeline> create_pipeline(const PipelineDesc& desc) override;
  std::unique_ptr<mangekyo::Queue> create_queue(const Plan& plan) override;
  std::unique_ptr<mangekyo::Target> create_target(const TargetDesc& desc) override;
  void present(mangekyo::Target& target, uint32_t width, uint32_t height) override;

  ComPtr<ID3D12Resource> make_resource(const D3D12_RESOURCE_DESC& desc, Memory memory,
                                       D3D12_RESOURCE_STATES state, const std::string& name) const;
  ComPtr<ID3D12DescriptorHeap> make_heap(D3D12_DESCRIPTOR_HEAP_TYPE type, UINT count) const;
  ComPtr<ID3D12CommandAllocator> make_allocator() const;
  ComPtr<List> make_list() const;  // closed

  // The fence's value once all that has been submitted is done.
  uint64_t signal();
  bool reached(uint64_t value) const;
  void wait(uint64_t value) const;
  void wait_idle() noexcept;
  void run_now(const std::function<void(List*)>& record);

  ID3D12Device* const handle;
  const UINT node_mask;
  ComPtr<ID3D12CommandQueue> queue;

 private:
  struct Presenter {
    ComPtr<ID3D12CommandAllocator> allocator;
    ComPtr<List> list;
    uint64_t done = 0;
  };

  Node node_;
  ComPtr<ID3D12Fence> fence_;
  uint64_t signalled_ = 0;
  HANDLE event_ = nullptr;
  std::optional<dxgi::Swapchain> swapchain_;
  std::vector<Presenter> presenters_;  // by image
  Cleanup cleanup_;
};

D3D12_RESOURCE_DESC image_desc(uint32_t width, uint32_t height, DXGI_FORMAT format,
                               D3D12_RESOURCE_FLAGS flags);
void transition(List* list, ID3D12Resource* resource, D3D12_RESOURCE_STATES from,
                D3D12_RESOURCE_STATES to);

struct Buffer final : mangekyo::Buffer {
  Buffer(const Device& device, const BufferDesc& desc);
  std::byte* map() override;
  void unmap() override { resource->Unmap(0, nullptr); }

  ComPtr<ID3D12Resource> resource;
  D3D12_GPU_VIRTUAL_ADDRESS address;
  // While a submission is recorded. Each submission finds a buffer in the common state.
  D3D12_RESOURCE_STATES state = D3D12_RESOURCE_STATE_COMMON;
};

// An image's rows in a buffer, padded as copies need them.
struct StagedImage {
  StagedImage(const Device& device, ID3D12Resource* image, uint32_t height, uint32_t row_bytes);
  void read(std::byte* rows);
  void write(const std::byte* rows);

  D3D12_TEXTURE_COPY_LOCATION in_image{}, in_buffer{};

 private:
  uint32_t height_, row_bytes_;
  std::optional<Buffer> buffer_;
};

struct Texture final : mangekyo::Texture {
  Texture(Device& device, const TextureDesc& desc, const float* rgba);
  ComPtr<ID3D12Resource> resource;
};

// The constants are root parameter 0, and each slot follows in order.
struct Pipeline final : mangekyo::Pipeline {
  Pipeline(const Device& device, const PipelineDesc& desc);
  ComPtr<ID3D12RootSignature> signature;
  ComPtr<ID3D12PipelineState> state;
};

// Between uses its colour is a render target.
struct Target final : mangekyo::Target {
  Target(Device& device, const TargetDesc& desc);
  void read(std::byte* rgba) override;

  Device& device;
  ComPtr<ID3D12Resource> colour, depth;
  ComPtr<ID3D12DescriptorHeap> colour_heap, depth_heap;
  D3D12_CPU_DESCRIPTOR_HANDLE colour_view, depth_view;
};

}  // namespace mangekyo::d3d12
