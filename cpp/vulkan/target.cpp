// The render target, and the two render passes that draw into it.
#include <cstring>

#include "device.hpp"

namespace mangekyo::vulkan {
namespace {

constexpr auto kColourLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr auto kDepthLayout = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;

}  // namespace

void VulkanDevice::create_render_passes() {
  // The spec promises one of the two.
  VkFormatProperties d32;
  vk.GetPhysicalDeviceFormatProperties(gpu, VK_FORMAT_D32_SFLOAT, &d32);
  depth_format = d32.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT
                     ? VK_FORMAT_D32_SFLOAT
                     : VK_FORMAT_X8_D24_UNORM_PACK32;

  // No layout changes here, so the barrier before each pass is all the ordering that they need.
  const auto create = [this](VkAttachmentLoadOp load) {
    const auto attachment = [load](VkFormat format, VkImageLayout layout) {
      return VkAttachmentDescription{0,
                                     format,
                                     VK_SAMPLE_COUNT_1_BIT,
                                     load,
                                     VK_ATTACHMENT_STORE_OP_STORE,
                                     VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                     layout,
                                     layout};
    };
    const VkAttachmentDescription attachments[]{attachment(kColourFormat, kColourLayout),
                                                attachment(depth_format, kDepthLayout)};
    const VkAttachmentReference colour{0, kColourLayout}, depth{1, kDepthLayout};
    const VkSubpassDescription subpass{
        0, VK_PIPELINE_BIND_POINT_GRAPHICS, 0, nullptr, 1, &colour, nullptr, &depth};
    const VkRenderPassCreateInfo info{
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 2, attachments, 1, &subpass};
    return VK_MAKE(*this, cleanup_, RenderPass, info);
  };
  clear_pass = create(VK_ATTACHMENT_LOAD_OP_CLEAR);
  keep_pass = create(VK_ATTACHMENT_LOAD_OP_LOAD);
}

VulkanTarget::VulkanTarget(const VulkanDevice& device, const TargetDesc& desc)
    : Target(desc),
      device(device),
      colour(device, "colour", {desc.width, desc.height}, kColourFormat,
             VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
             VK_IMAGE_ASPECT_COLOR_BIT),
      depth(device, "depth", {desc.width, desc.height}, device.depth_format,
            VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_IMAGE_ASPECT_DEPTH_BIT) {
  const VkImageView views[]{colour.view, depth.view};
  const VkFramebufferCreateInfo info{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                     nullptr,
                                     0,
                                     device.clear_pass,
                                     2,
                                     views,
                                     desc.width,
                                     desc.height,
                                     1};
  framebuffer = VK_MAKE(device, cleanup, Framebuffer, info);
  device.run_now([&](VkCommandBuffer commands) {
    device.transition(commands, colour.handle, VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_LAYOUT_UNDEFINED,
                      kColourLayout);
    device.transition(commands, depth.handle, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_LAYOUT_UNDEFINED,
                      kDepthLayout);
  });
}

void VulkanTarget::read(std::byte* rgba) {
  VulkanBuffer staging(device, {"pixels", uint64_t{4} * desc.width * desc.height, Memory::pinned});
  device.run_now([&](VkCommandBuffer commands) {
    as_source(commands, [&](VkImage image, VkImageLayout layout) {
      const VkBufferImageCopy all{0, 0, 0, kColourLayers, {}, {desc.width, desc.height, 1}};
      device.vk.CmdCopyImageToBuffer(commands, image, layout, staging.handle, 1, &all);
    });
  });
  std::memcpy(rgba, staging.map(), staging.desc.size);
}

std::unique_ptr<Target> VulkanDevice::create_target(const TargetDesc& desc) {
  if (!draws()) return Device::create_target(desc);
  return std::make_unique<VulkanTarget>(*this, desc);
}

}  // namespace mangekyo::vulkan
