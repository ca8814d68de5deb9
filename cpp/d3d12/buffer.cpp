#include "device.hpp"

namespace mangekyo::d3d12 {

Buffer::Buffer(const Device& device, const BufferDesc& desc) : mangekyo::Buffer(desc) {
  if (desc.memory == Memory::pageable) throw Unsupported("Direct3D cannot copy pageable memory");
  const D3D12_RESOURCE_DESC shape{D3D12_RESOURCE_DIMENSION_BUFFER,
                                  0,
                                  desc.size,
                                  1,
                                  1,
                                  1,
                                  DXGI_FORMAT_UNKNOWN,
                                  {1, 0},
                                  D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
                                  desc.memory == Memory::pinned
                                      ? D3D12_RESOURCE_FLAG_NONE
                                      : D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS};
  resource = device.make_resource(shape, desc.memory, state, desc.name);
  address = resource->GetGPUVirtualAddress();
}

std::byte* Buffer::map() {
  void* bytes = nullptr;
  DX_CHECK(resource, Map, 0, nullptr, &bytes);
  return static_cast<std::byte*>(bytes);
}

std::unique_ptr<mangekyo::Buffer> Device::create_buffer(const BufferDesc& desc) {
  return std::make_unique<Buffer>(*this, desc);
}

}  // namespace mangekyo::d3d12
