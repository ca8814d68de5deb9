// Buffers, and the choice of memory for every resource.
#include "device.hpp"

namespace mangekyo::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

struct Preference {
  VkMemoryPropertyFlags with, without;
};

// Best first. The spec promises a type for the last of each list.
std::vector<Preference> preferences(Memory memory) {
  if (memory == Memory::device)
    return {{kLocal, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT}, {kLocal, 0}, {0, 0}};
  return {
      {kMappable | kCached, kLocal}, {kMappable, kLocal}, {kMappable | kCached, 0}, {kMappable, 0}};
}

}  // namespace

VkDeviceMemory VulkanDevice::allocate(Cleanup& owner, const VkMemoryRequirements& needs,
                                      Memory memory) const {
  for (const auto [with, without] : preferences(memory)) {
    for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags flags = memory_.memoryTypes[type].propertyFlags;
      if (!(needs.memoryTypeBits >> type & 1) || (flags & (with | without)) != with) continue;
      const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                      type};
      VkDeviceMemory allocation;
      VK_CHECK(vk, AllocateMemory, handle, &info, nullptr, &allocation);
      owner.add([this, allocation] { vk.FreeMemory(handle, allocation, nullptr); });
      return allocation;
    }
  }
  throw Unsupported("this Vulkan driver has no such kind of memory");
}

VulkanBuffer::VulkanBuffer(const VulkanDevice& device, const BufferDesc& desc) : Buffer(desc) {
  if (desc.memory == Memory::pageable) throw Unsupported("Vulkan cannot copy pageable memory");
  const auto& vk = device.vk;
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, desc.size,
                                VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                    VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                    VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  handle = VK_MAKE(device, cleanup, Buffer, info);
  VkMemoryRequirements needs;
  vk.GetBufferMemoryRequirements(device.handle, handle, &needs);
  const VkDeviceMemory memory = device.allocate(cleanup, needs, desc.memory);
  VK_CHECK(vk, BindBufferMemory, device.handle, handle, memory, 0);
  if (desc.memory == Memory::pinned)
    VK_CHECK(vk, MapMemory, device.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
  device.set_name(VK_OBJECT_TYPE_BUFFER, handle, desc.name);
}

std::unique_ptr<Buffer> VulkanDevice::create_buffer(const BufferDesc& desc) {
  return std::make_unique<VulkanBuffer>(*this, desc);
}

}  // namespace mangekyo::vulkan
