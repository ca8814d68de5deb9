#include "device.hpp"

namespace mangekyo::d3d12 {
namespace {

// The headers of mingw-w64 10 lack these.
constexpr auto kModel6_2 = static_cast<D3D_SHADER_MODEL>(0x62);
constexpr int64_t kMostGroups = 65535, kMostThreads = 1024;

}  // namespace

Device::Device(ComPtr<IDXGIFactory2> factory, Node node, const OpenOptions& options)
    : handle(node.device.Get()), node_mask(1u << node.index), node_(std::move(node)) {
  const D3D12_COMMAND_QUEUE_DESC direct{D3D12_COMMAND_LIST_TYPE_DIRECT, 0,
                                        D3D12_COMMAND_QUEUE_FLAG_NONE, node_mask};
  DX_CHECK(handle, CreateCommandQueue, &direct, IID_PPV_ARGS(queue.GetAddressOf()));
  DX_CHECK(handle, CreateFence, 0, D3D12_FENCE_FLAG_NONE, IID_PPV_ARGS(fence_.GetAddressOf()));
  event_ = CreateEventW(nullptr, FALSE, FALSE, nullptr);
  if (!event_) throw DriverError("CreateEventW failed");
  cleanup_.add([this] { CloseHandle(event_); });
  if (const auto messages = dxgi::as<ID3D12InfoQueue>(node_.device)) {
    // A target is cleared to many colours, so it names none when it is created.
    D3D12_MESSAGE_ID ignored[]{D3D12_MESSAGE_ID_CLEARRENDERTARGETVIEW_MISMATCHINGCLEARVALUE,
                               D3D12_MESSAGE_ID_CLEARDEPTHSTENCILVIEW_MISMATCHINGCLEARVALUE};
    D3D12_INFO_QUEUE_FILTER filter{};
    filter.DenyList.NumIDs = 2;
    filter.DenyList.pIDList = ignored;
    DX_CHECK(messages, AddStorageFilterEntries, &filter);
  }
  if (!options.window) return;
  swapchain_.emplace(std::move(factory), queue.Get(), *options.window);
  for (UINT image = 0; image < dxgi::Swapchain::kImages; ++image)
    presenters_.push_back({make_allocator(), make_list()});
}

Device::~Device() {
  wait_idle();
  queue.Reset();  // it holds the device, which under Wine must not outlive the adapter
}

Facts Device::limits() {
  const auto options = node_.ask<D3D12_FEATURE_DATA_D3D12_OPTIONS>(D3D12_FEATURE_D3D12_OPTIONS);
  const auto waves = node_.ask<D3D12_FEATURE_DATA_D3D12_OPTIONS1>(D3D12_FEATURE_D3D12_OPTIONS1);
  const auto halves = node_.ask<D3D12_FEATURE_DATA_D3D12_OPTIONS4>(D3D12_FEATURE_D3D12_OPTIONS4);
  const auto model =
      node_.ask(D3D12_FEATURE_SHADER_MODEL, D3D12_FEATURE_DATA_SHADER_MODEL{kModel6_2});

  std::vector<std::string> has{"compute",       "draw",       "vertex_buffers", "sample_counts",
                               "textures",      "timestamps", "threads",        "host_memory",
                               "shared_memory", "atomics"};
  if (options.DoublePrecisionFloatShaderOps) has.emplace_back("fp64");
  if (model.HighestShaderModel >= kModel6_2) {
    if (halves.Native16BitShaderOpsSupported) has.emplace_back("fp16");
    if (waves.WaveOps) has.emplace_back("subgroups");
  }
  Facts facts{
      {"features", has},
      {"extensions", std::vector<std::string>{"model_5_1", "double_fma"}},
      {"max_allocation", int64_t{1} << 31},
      {"max_binding", int64_t{1} << 31},
      {"binding_alignment", int64_t{16}},
      // A root signature has 64 words: 32 for the constants, and two for each buffer.
      {"max_buffers", int64_t{16}},
      {"max_written_buffers", int64_t{8}},
      {"max_groups_x", kMostGroups},
      {"max_groups_y", kMostGroups},
      {"max_groups_z", kMostGroups},
      {"max_group_threads", kMostThreads},
      {"max_shared_bytes", int64_t{4 * D3D12_CS_TGSM_REGISTER_COUNT}},
      {"max_image_size", int64_t{D3D12_REQ_TEXTURE2D_U_OR_V_DIMENSION}},
  };
  if (waves.WaveOps) facts["subgroup_size"] = int64_t{waves.WaveLaneCountMin};
  dxgi::add_budget(facts, node_.adapter, node_.index);
  return facts;
}

std::vector<std::string> Device::take_messages() {
  return dxgi::take_messages<D3D12_MESSAGE>(dxgi::as<ID3D12InfoQueue>(node_.device).Get(),
                                            D3D12_MESSAGE_SEVERITY_WARNING);
}

ComPtr<ID3D12Resource> Device::make_resource(const D3D12_RESOURCE_DESC& desc, Memory memory,
                                             D3D12_RESOURCE_STATES state,
                                             const std::string& name) const {
  D3D12_HEAP_PROPERTIES heap{D3D12_HEAP_TYPE_DEFAULT, D3D12_CPU_PAGE_PROPERTY_UNKNOWN,
                             D3D12_MEMORY_POOL_UNKNOWN, node_mask, node_mask};
  if (memory != Memory::device) {
    // Upload and readback heaps each go one way, and kernels can write neither.
    heap.Type = D3D12_HEAP_TYPE_CUSTOM;
    heap.CPUPageProperty = D3D12_CPU_PAGE_PROPERTY_WRITE_BACK;
    heap.MemoryPoolPreference = D3D12_MEMORY_POOL_L0;
  }
  ComPtr<ID3D12Resource> resource;
  DX_CHECK(handle, CreateCommittedResource, &heap, D3D12_HEAP_FLAG_NONE, &desc, state, nullptr,
           IID_PPV_ARGS(resource.GetAddressOf()));
  resource->SetName(dxgi::wide(name).c_str());
  return resource;
}

ComPtr<ID3D12DescriptorHeap> Device::make_heap(D3D12_DESCRIPTOR_HEAP_TYPE type, UINT count) const {
  const bool for_shaders = type == D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV;
  const D3D12_DESCRIPTOR_HEAP_DESC desc{
      type, count,
      for_shaders ? D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE : D3D12_DESCRIPTOR_HEAP_FLAG_NONE,
      node_mask};
  ComPtr<ID3D12DescriptorHeap> heap;
  DX_CHECK(handle, CreateDescriptorHeap, &desc, IID_PPV_ARGS(heap.GetAddressOf()));
  return heap;
}

ComPtr<ID3D12CommandAllocator> Device::make_allocator() const {
  ComPtr<ID3D12CommandAllocator> allocator;
  DX_CHECK(handle, CreateCommandAllocator, D3D12_COMMAND_LIST_TYPE_DIRECT,
           IID_PPV_ARGS(allocator.GetAddressOf()));
  return allocator;
}

ComPtr<List> Device::make_list() const {
  const auto allocator = make_allocator();
  ComPtr<List> list;
  DX_CHECK(handle, CreateCommandList, node_mask, D3D12_COMMAND_LIST_TYPE_DIRECT, allocator.Get(),
           nullptr, IID_PPV_ARGS(list.GetAddressOf()));
  dxgi::check(list->Close(), "Close");
  return list;
}

uint64_t Device::signal() {
  DX_CHECK(queue, Signal, fence_.Get(), ++signalled_);
  return signalled_;
}

bool Device::reached(uint64_t value) const {
  const uint64_t completed = fence_->GetCompletedValue();
  if (completed == UINT64_MAX) dxgi::check(handle->GetDeviceRemovedReason(), "the GPU's work");
  return completed >= value;
}

void Device::wait(uint64_t value) const {
  while (!reached(value)) {
    DX_CHECK(fence_, SetEventOnCompletion, value, event_);
    WaitForSingleObject(event_, INFINITE);
  }
}

void Device::wait_idle() noexcept {
  try {
    wait(signal());
  } catch (const std::runtime_error&) {
    // A lost device has no work left to wait for.
  }
}

void Device::run_now(const std::function<void(List*)>& record) {
  const auto allocator = make_allocator();
  const auto list = make_list();
  DX_CHECK(list, Reset, allocator.Get(), nullptr);
  record(list.Get());
  dxgi::check(list->Close(), "Close");
  ID3D12CommandList* const one = list.Get();
  queue->ExecuteCommandLists(1, &one);
  wait(signal());
}

void transition(List* list, ID3D12Resource* resource, D3D12_RESOURCE_STATES from,
                D3D12_RESOURCE_STATES to) {
  D3D12_RESOURCE_BARRIER barrier{D3D12_RESOURCE_BARRIER_TYPE_TRANSITION};
  barrier.Transition = {resource, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to};
  list->ResourceBarrier(1, &barrier);
}

}  // namespace mangekyo::d3d12
