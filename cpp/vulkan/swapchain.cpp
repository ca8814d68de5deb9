// Showing the target in a window.
#include <algorithm>

#include "device.hpp"

namespace mangekyo::vulkan {

Swapchain::Swapchain(const VulkanDevice& device, VkSurfaceKHR surface, bool vsync)
    : device_(device), surface_(surface), vsync_(vsync) {}

Swapchain::~Swapchain() { device_.vk.QueueWaitIdle(device_.queue); }

VkPresentModeKHR Swapchain::present_mode() const {
  const auto offered = VK_LIST(VkPresentModeKHR, device_.vk,
                               GetPhysicalDeviceSurfacePresentModesKHR, device_.gpu, surface_);
  if (!vsync_)
    for (const auto mode : {VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_MAILBOX_KHR})
      if (std::count(offered.begin(), offered.end(), mode)) return mode;
  return VK_PRESENT_MODE_FIFO_KHR;
}

VkSurfaceFormatKHR Swapchain::surface_format() const {
  const auto offered = VK_LIST(VkSurfaceFormatKHR, device_.vk, GetPhysicalDeviceSurfaceFormatsKHR,
                               device_.gpu, surface_);
  // A copy into an sRGB format would brighten the picture.
  for (const VkSurfaceFormatKHR& each : offered)
    if (each.format == VK_FORMAT_B8G8R8A8_UNORM || each.format == VK_FORMAT_R8G8B8A8_UNORM)
      return each;
  return offered.at(0);
}

VkSemaphore Swapchain::make_semaphore() {
  return VK_MAKE(device_, cleanup_, Semaphore,
                 VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
}

// False while the window has no area.
bool Swapchain::rebuild(VkExtent2D size) {
  const auto& vk = device_.vk;
  VkSurfaceCapabilitiesKHR can;
  VK_CHECK(vk, GetPhysicalDeviceSurfaceCapabilitiesKHR, device_.gpu, surface_, &can);
  if (!can.maxImageExtent.width || !can.maxImageExtent.height) return false;
  if (!(can.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT))
    throw Unsupported("this Vulkan driver cannot copy to a window");
  VK_CHECK(vk, QueueWaitIdle, device_.queue);
  cleanup_.run();
  asked_ = size;
  extent_ = can.currentExtent;
  if (extent_.width == UINT32_MAX)  // the swapchain decides, as on Wayland
    extent_ = {std::clamp(size.width, can.minImageExtent.width, can.maxImageExtent.width),
               std::clamp(size.height, can.minImageExtent.height, can.maxImageExtent.height)};

  const VkSurfaceFormatKHR format = surface_format();
  VkSwapchainCreateInfoKHR info{VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR};
  info.surface = surface_;
  info.minImageCount =
      std::min(can.minImageCount + 1, can.maxImageCount ? can.maxImageCount : UINT32_MAX);
  info.imageFormat = format.format;
  info.imageColorSpace = format.colorSpace;
  info.imageExtent = extent_;
  info.imageArrayLayers = 1;
  info.imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  info.preTransform = can.currentTransform;
  // The lowest bit is "opaque".
  info.compositeAlpha =
      static_cast<VkCompositeAlphaFlagBitsKHR>(1 << lowest_bit(can.supportedCompositeAlpha));
  info.presentMode = present_mode();
  info.clipped = VK_TRUE;
  handle_ = VK_MAKE(device_, cleanup_, SwapchainKHR, info);
  images_ = VK_LIST(VkImage, vk, GetSwapchainImagesKHR, device_.handle, handle_);

  copied_.clear();
  turns_.clear();
  for (size_t image = 0; image < images_.size(); ++image) {
    copied_.push_back(make_semaphore());
    const VkCommandPool pool = device_.make_pool(cleanup_);
    turns_.push_back({pool, device_.make_commands(pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY),
                      device_.make_fence(cleanup_, true), make_semaphore()});
  }
  stale_ = false;
  return true;
}

void Swapchain::record_copy(VkCommandBuffer commands, const VulkanTarget& target,
                            VkImage image) const {
  constexpr auto kFilling = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  const auto corner = [](uint32_t width, uint32_t height) {
    return VkOffset3D{static_cast<int32_t>(width), static_cast<int32_t>(height), 1};
  };
  const VkImageBlit scaled{kColourLayers,
                           {{}, corner(target.desc.width, target.desc.height)},
                           kColourLayers,
                           {{}, corner(extent_.width, extent_.height)}};
  device_.begin_once(commands);
  device_.transition(commands, image, VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_LAYOUT_UNDEFINED,
                     kFilling);
  target.as_source(commands, [&](VkImage source, VkImageLayout layout) {
    device_.vk.CmdBlitImage(commands, source, layout, image, kFilling, 1, &scaled,
                            VK_FILTER_LINEAR);
  });
  device_.transition(commands, image, VK_IMAGE_ASPECT_COLOR_BIT, kFilling,
                     VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  VK_CHECK(device_.vk, EndCommandBuffer, commands);
}

void Swapchain::present(const VulkanTarget& target, VkExtent2D size) {
  const auto& vk = device_.vk;
  stale_ |= size.width != asked_.width || size.height != asked_.height;
  if (stale_ && !rebuild(size)) return;
  // Whether the call did its work. One that found the window changed leaves the next present to
  // rebuild the swapchain.
  const auto succeeded = [this](VkResult result, const char* call) {
    stale_ |= result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR;
    return result != VK_ERROR_OUT_OF_DATE_KHR && check(result, call) >= 0;
  };

  const Turn& turn = turns_[next_turn_++ % turns_.size()];
  VK_CHECK(vk, WaitForFences, device_.handle, 1, &turn.done, VK_TRUE, UINT64_MAX);
  uint32_t image;
  if (!succeeded(vk.AcquireNextImageKHR(device_.handle, handle_, UINT64_MAX, turn.acquired,
                                        VK_NULL_HANDLE, &image),
                 "vkAcquireNextImageKHR"))
    return;
  VK_CHECK(vk, ResetCommandPool, device_.handle, turn.pool, 0);
  record_copy(turn.commands, target, images_[image]);

  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo copy{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          nullptr,
                          1,
                          &turn.acquired,
                          &stages,
                          1,
                          &turn.commands,
                          1,
                          &copied_[image]};
  VK_CHECK(vk, ResetFences, device_.handle, 1, &turn.done);
  VK_CHECK(vk, QueueSubmit, device_.queue, 1, &copy, turn.done);
  const VkPresentInfoKHR info{
      VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 1, &copied_[image], 1, &handle_, &image};
  succeeded(vk.QueuePresentKHR(device_.queue, &info), "vkQueuePresentKHR");
}

}  // namespace mangekyo::vulkan
