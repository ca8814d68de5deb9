// Loading Vulkan, checking its results, and the instance.
#pragma once

#include <glad/vulkan.h>

#include <mutex>
#include <set>

#include "../device.hpp"
#include "library.hpp"
#include "support.hpp"

namespace mangekyo::vulkan {

[[noreturn]] void fail(VkResult result, const char* call);

inline VkResult check(VkResult result, const char* call) {
  if (result < 0) fail(result, call);
  return result;
}

#define VK_CHECK(api, function, ...) check((api).function(__VA_ARGS__), "vk" #function)

// Vulkan's lists come in two calls: one for the count, and one for the items.
template <class Item, class Function, class... Args>
std::vector<Item> enumerate(Function function, const char* call, Args... args) {
  uint32_t count = 0;
  check(function(args..., &count, nullptr), call);
  std::vector<Item> items(count);
  check(function(args..., &count, items.data()), call);
  items.resize(count);
  return items;
}

#define VK_LIST(Item, api, function, ...) \
  enumerate<Item>((api).function, "vk" #function, __VA_ARGS__)

// Puts `link` into the pNext chain of `head`.
template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = const_cast<void*>(static_cast<const void*>(head.pNext));
  head.pNext = &link;
}

using Names = std::set<std::string>;

class Instance {
 public:
  Instance(bool debug, const std::optional<Window>& window);

  // Loads the functions of the GPU's own extensions too.
  void load(VkPhysicalDevice gpu);
  std::vector<VkPhysicalDevice> gpus() const;
  Names extensions(VkPhysicalDevice gpu) const;
  std::vector<std::string> take_messages();

  GladVulkanContext vk{};
  VkInstance handle = VK_NULL_HANDLE;
  bool labels = false;  // VK_EXT_debug_utils is on

 private:
  VkDebugUtilsMessengerCreateInfoEXT messenger_info();

  Library loader_;
  PFN_vkGetInstanceProcAddr get_proc_ = nullptr;
  std::mutex messages_mutex_;
  std::vector<std::string> messages_;
  Cleanup cleanup_;
};

Facts describe(const Instance& instance, VkPhysicalDevice gpu);

}  // namespace mangekyo::vulkan
