#include "device.hpp"

namespace mangekyo::d3d11 {

Buffer::Buffer(const Device& device, const BufferDesc& desc)
    : mangekyo::Buffer(desc), device(device) {
  if (desc.memory == Memory::pageable) throw Unsupported("Direct3D cannot copy pageable memory");
  if (desc.size > INT32_MAX) throw TooLarge("a Direct3D 11 buffer is under 2 GiB");
  D3D11_BUFFER_DESC shape{static_cast<UINT>(desc.size), D3D11_USAGE_STAGING};
  if (desc.memory != Memory::pinned) {
    shape.Usage = D3D11_USAGE_DEFAULT;
    shape.BindFlags = D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_UNORDERED_ACCESS;
    shape.MiscFlags = D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS;
  }
  // A driver keeps what the CPU may read in system memory.
  if (desc.memory != Memory::device)
    shape.CPUAccessFlags = D3D11_CPU_ACCESS_READ | D3D11_CPU_ACCESS_WRITE;
  DX_CHECK(device.handle, CreateBuffer, &shape, nullptr, handle.GetAddressOf());
  dxgi::set_name(handle.Get(), desc.name);
}

std::byte* Buffer::map() {
  D3D11_MAPPED_SUBRESOURCE mapped;
  DX_CHECK(device.context, Map, handle.Get(), 0, D3D11_MAP_READ_WRITE, 0, &mapped);
  return static_cast<std::byte*>(mapped.pData);
}

std::unique_ptr<mangekyo::Buffer> Device::create_buffer(const BufferDesc& desc) {
  return std::make_unique<Buffer>(*this, desc);
}

}  // namespace mangekyo::d3d11
