#include "device.hpp"

namespace mangekyo::opencl {
namespace {

// NVIDIA moves an ordinary host buffer to the card at its first use, unless it is made this way.
cl_mem create_nvidia_host_buffer(const Device& device, size_t size) {
  using CreateBufferNV = cl_mem (*)(cl_context, cl_ulong, cl_ulong, size_t, void*, cl_int*);
  constexpr cl_ulong location_host = 1;
  const auto create = reinterpret_cast<CreateBufferNV>(
      device.cl.getExtensionFunctionAddress.unchecked(device.gpu.platform.id, "clCreateBufferNV"));
  if (!create) throw Unsupported("this OpenCL driver lacks clCreateBufferNV");
  cl_int result = CL_SUCCESS;
  const cl_mem memory =
      create(device.context, CL_MEM_READ_WRITE, location_host, size, nullptr, &result);
  check("clCreateBufferNV", result);
  return memory;
}

cl_mem create_memory(const Device& device, const BufferDesc& desc) {
  if (desc.memory == Memory::host && device.gpu.has("cl_nv_create_buffer")) {
    return create_nvidia_host_buffer(device, desc.size);
  }
  const cl_ulong place = desc.memory == Memory::device ? 0 : CL_MEM_ALLOC_HOST_PTR;
  return device.cl.createBuffer(device.context, CL_MEM_READ_WRITE | place, desc.size, nullptr);
}

}  // namespace

Buffer::Buffer(const Device& device, const BufferDesc& desc) : mangekyo::Buffer(desc) {
  if (desc.memory == Memory::pageable) {
    // Zeroing touches every page, so no timed copy pays for a first fault.
    pageable_.resize(desc.size);
    host = pageable_.data();
    return;
  }

  const Api& cl = device.cl;
  memory = create_memory(device, desc);
  cleanup_.add([this, &cl] { cl.releaseMemObject.unchecked(memory); });

  if (desc.memory == Memory::pinned) {
    // Drivers see that a mapped address is page-locked, and copy from it at the bus's speed.
    host = static_cast<std::byte*>(cl.enqueueMapBuffer(
        device.queue, memory, true, CL_MAP_READ | CL_MAP_WRITE, 0, desc.size, 0, nullptr, nullptr));
    cleanup_.add([this, &cl, queue = device.queue] {
      cl.enqueueUnmapMemObject.unchecked(queue, memory, host, 0, nullptr, nullptr);
      cl.finish.unchecked(queue);
    });
  } else {
    // Drivers allocate at the first use. That, and its failure, belong here and not in a frame.
    const uint32_t zero = 0;
    cl.enqueueWriteBuffer(device.queue, memory, true, 0, sizeof zero, &zero, 0, nullptr, nullptr);
  }
}

std::unique_ptr<mangekyo::Buffer> Device::create_buffer(const BufferDesc& desc) {
  return std::make_unique<Buffer>(*this, desc);
}

}  // namespace mangekyo::opencl
