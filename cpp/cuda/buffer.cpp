#include "device.hpp"

namespace mangekyo::cuda {

Buffer::Buffer(const Api& cu, const BufferDesc& desc) : mangekyo::Buffer(desc) {
  switch (desc.memory) {
    case Memory::device:
      cu.memAlloc(&address, desc.size);
      cleanup_.add([this, &cu] { cu.memFree.unchecked(address); });
      break;
    case Memory::host:
    case Memory::pinned: {
      void* host = nullptr;
      cu.memHostAlloc(&host, desc.size, CU_MEMHOSTALLOC_DEVICEMAP);
      cleanup_.add([host, &cu] { cu.memFreeHost.unchecked(host); });
      cu.memHostGetDevicePointer(&address, host, 0);
      host_ = static_cast<std::byte*>(host);
      break;
    }
    case Memory::pageable:
      // Zeroing touches every page, so no timed copy pays for a first fault.
      pageable_.resize(desc.size);
      host_ = pageable_.data();
      address = reinterpret_cast<CUdeviceptr>(host_);
      break;
  }
}

std::unique_ptr<mangekyo::Buffer> Device::create_buffer(const BufferDesc& desc) {
  return std::make_unique<Buffer>(cu, desc);
}

}  // namespace mangekyo::cuda
