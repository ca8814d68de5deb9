#include "device.hpp"

#include <algorithm>

namespace mangekyo::opencl {
namespace {

std::vector<std::string> features(const Adapter& gpu) {
  std::vector<std::string> list{"compute", "timestamps", "pageable", "shared_memory", "atomics"};
  const auto add = [&](const char* feature, bool present) {
    if (present) list.emplace_back(feature);
  };
  add("textures", gpu.number<cl_uint>(CL_DEVICE_IMAGE_SUPPORT));
  add("fp64", gpu.has("cl_khr_fp64"));
  // NVIDIA lists neither extension, but its compiler takes the instructions as inline PTX.
  add("fp16", gpu.has("cl_khr_fp16") || gpu.capability() >= 53);
  add("subgroups",
      gpu.has("cl_khr_subgroups") || gpu.has("cl_intel_subgroups") || gpu.capability());
  // The standard lets a driver keep its own copy of a host buffer on the card. These do not.
  add("host_memory", gpu.number<cl_uint>(CL_DEVICE_HOST_UNIFIED_MEMORY) ||
                         gpu.has("cl_amd_device_attribute_query") ||
                         gpu.has("cl_nv_create_buffer"));
  return list;
}

}  // namespace

Device::Device(Adapter adapter, bool debug) : gpu(std::move(adapter)) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(gpu.platform.id), 0};
  context = cl.createContext(properties, 1, &gpu.id, debug ? keep_message : nullptr,
                             debug ? this : nullptr);
  cleanup_.add([this] { cl.releaseContext.unchecked(context); });
  queue = create_command_queue(cleanup_);
}

cl_command_queue Device::create_command_queue(Cleanup& owner) const {
  const cl_command_queue made = cl.createCommandQueue(context, gpu.id, CL_QUEUE_PROFILING_ENABLE);
  owner.add([this, made] {
    cl.finish.unchecked(made);
    cl.releaseCommandQueue.unchecked(made);
  });
  return made;
}

Facts Device::limits() {
  const int64_t allocation = gpu.number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const int64_t threads = gpu.number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const int64_t argument_bytes = gpu.number<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE);
  Facts facts{
      {"features", features(gpu)},
      {"extensions", gpu.extensions},
      {"max_allocation", allocation},
      {"max_binding", allocation},
      {"binding_alignment", gpu.number<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8},
      {"max_buffers", (argument_bytes - int64_t{sizeof(Constants)}) / 8},
      // OpenCL states no such limits, but drivers count threads in 32 bits and rows in 16.
      {"max_groups_x", int64_t{UINT32_MAX} / threads},
      {"max_groups_y", int64_t{UINT16_MAX}},
      {"max_groups_z", int64_t{UINT16_MAX}},
      {"max_group_threads", threads},
      {"max_shared_bytes", gpu.number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)},
      {"max_image_size", std::min(gpu.number<size_t>(CL_DEVICE_IMAGE2D_MAX_WIDTH),
                                  gpu.number<size_t>(CL_DEVICE_IMAGE2D_MAX_HEIGHT))},
  };
  if (gpu.capability()) facts["subgroup_size"] = gpu.number<cl_uint>(CL_DEVICE_WARP_SIZE_NV);
  return facts;
}

// The driver may call this from a thread of its own.
void Device::keep_message(const char* message, const void*, size_t, void* device) {
  Device& self = *static_cast<Device*>(device);
  const std::lock_guard lock(self.messages_mutex_);
  self.messages_.emplace_back(message);
}

std::vector<std::string> Device::take_messages() {
  const std::lock_guard lock(messages_mutex_);
  return std::exchange(messages_, {});
}

}  // namespace mangekyo::opencl
