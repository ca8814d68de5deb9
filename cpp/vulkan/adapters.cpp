// Listing and describing Vulkan's GPUs.
#include <algorithm>

#include "device.hpp"

namespace mangekyo::vulkan {
namespace {

std::string kind_of(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
      return "discrete";
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
      return "integrated";
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
      return "virtual";
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
      return "software";
    default:
      return "unknown";
  }
}

// The largest heap that has a memory type with these properties.
int64_t largest_heap(const VkPhysicalDeviceMemoryProperties& memory, VkMemoryPropertyFlags flags) {
  VkDeviceSize size = 0;
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i)
    if ((memory.memoryTypes[i].propertyFlags & flags) == flags)
      size = std::max(size, memory.memoryHeaps[memory.memoryTypes[i].heapIndex].size);
  return static_cast<int64_t>(size);
}

std::vector<Facts> list_adapters() {
  const Instance instance(false, std::nullopt);
  std::vector<Facts> adapters;
  for (VkPhysicalDevice gpu : instance.gpus()) adapters.push_back(describe(instance, gpu));
  return adapters;
}

std::unique_ptr<Device> open(const OpenOptions& options) {
  return std::make_unique<VulkanDevice>(options);
}

}  // namespace

Facts describe(const Instance& instance, VkPhysicalDevice gpu) {
  const Names extensions = instance.extensions(gpu);
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceIDProperties id{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDevicePCIBusInfoPropertiesEXT pci{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  const bool has_pci = extensions.count(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME) > 0;
  chain(all, id);
  if (extensions.count(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) chain(all, driver);
  if (has_pci) chain(all, pci);
  instance.vk.GetPhysicalDeviceProperties2(gpu, &all);
  VkPhysicalDeviceMemoryProperties memory;
  instance.vk.GetPhysicalDeviceMemoryProperties(gpu, &memory);

  const VkPhysicalDeviceProperties& properties = all.properties;
  const uint32_t api = properties.apiVersion;
  Facts facts{
      {"name", std::string(properties.deviceName)},
      {"kind", kind_of(properties.deviceType)},
      {"vendor_id", int64_t{properties.vendorID}},
      {"device_id", int64_t{properties.deviceID}},
      {"uuid", hex(id.deviceUUID, VK_UUID_SIZE)},
      {"driver_name", std::string(driver.driverName)},
      {"driver_version", std::string(driver.driverInfo)},
      {"driver_number", int64_t{properties.driverVersion}},
      {"api_version", std::to_string(VK_API_VERSION_MAJOR(api)) + "." +
                          std::to_string(VK_API_VERSION_MINOR(api)) + "." +
                          std::to_string(VK_API_VERSION_PATCH(api))},
      {"memory_bytes", largest_heap(memory, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)},
      {"mappable_bytes", largest_heap(memory, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |
                                                  VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)},
  };
  if (has_pci)
    facts["pci"] = pci_address(pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
  if (id.deviceLUIDValid) {
    facts["luid"] = hex(id.deviceLUID, VK_LUID_SIZE);
    facts["node"] = lowest_bit(id.deviceNodeMask);
  }
  return facts;
}

Backend backend() { return {"vulkan", &list_adapters, &open}; }

}  // namespace mangekyo::vulkan
