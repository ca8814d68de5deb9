#include "device.hpp"

namespace mangekyo::cuda {

// The primary context is the one that CuPy and the vendor's libraries use, so they can share ours.
Device::Device(const OpenOptions& options) {
  if (options.window) throw Unsupported("CUDA cannot draw");
  cu.deviceGet(&device_, static_cast<int>(options.adapter));
  cu.primaryCtxRetain(&context_, device_);
}

Device::~Device() { cu.primaryCtxRelease.unchecked(device_); }

Facts Device::limits() {
  const auto attribute = [&](CUdevice_attribute which) {
    return int64_t{cu.attribute(device_, which)};
  };
  const int64_t capability = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                             attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  size_t free = 0, total = 0;
  cu.memGetInfo(&free, &total);

  std::vector<std::string> features{"compute",       "textures", "timestamps", "pageable",
                                    "shared_memory", "atomics",  "subgroups",  "fp64"};
  if (attribute(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)) features.emplace_back("host_memory");
  if (capability >= 53) features.emplace_back("fp16");

  return {
      {"features", features},
      {"max_allocation", static_cast<int64_t>(total)},
      {"max_binding", static_cast<int64_t>(total)},
      {"binding_alignment", int64_t{16}},
      // Arguments may take 4 KiB.
      {"max_buffers", static_cast<int64_t>((4096 - sizeof(Constants)) / sizeof(CUdeviceptr))},
      {"free_bytes", static_cast<int64_t>(free)},
      {"max_groups_x", attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)},
      {"max_groups_y", attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)},
      {"max_groups_z", attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      {"max_group_threads", attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)},
      {"max_shared_bytes", attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)},
      {"subgroup_size", attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)},
      {"max_image_size", attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT)},
  };
}

}  // namespace mangekyo::cuda
