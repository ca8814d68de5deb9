// Images, and sampled textures.
#include <cstring>

#include "device.hpp"

namespace mangekyo::vulkan {

Image::Image(const VulkanDevice& device, const std::string& name, VkExtent2D extent,
             VkFormat format, VkImageUsageFlags usage, VkImageAspectFlags aspect) {
  VkImageCreateInfo info{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO};
  info.imageType = VK_IMAGE_TYPE_2D;
  info.format = format;
  info.extent = {extent.width, extent.height, 1};
  info.mipLevels = info.arrayLayers = 1;
  info.samples = VK_SAMPLE_COUNT_1_BIT;
  info.usage = usage;
  handle = VK_MAKE(device, cleanup, Image, info);
  VkMemoryRequirements needs;
  device.vk.GetImageMemoryRequirements(device.handle, handle, &needs);
  VK_CHECK(device.vk, BindImageMemory, device.handle, handle,
           device.allocate(cleanup, needs, Memory::device), 0);
  device.set_name(VK_OBJECT_TYPE_IMAGE, handle, name);

  VkImageViewCreateInfo whole{
      VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, handle, VK_IMAGE_VIEW_TYPE_2D, format};
  whole.subresourceRange = {aspect, 0, 1, 0, 1};
  view = VK_MAKE(device, cleanup, ImageView, whole);
}

VulkanTexture::VulkanTexture(const VulkanDevice& device, const TextureDesc& desc, const float* rgba)
    : Texture(desc),
      image(device, desc.name, {desc.width, desc.height}, VK_FORMAT_R32G32B32A32_SFLOAT,
            VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
            VK_IMAGE_ASPECT_COLOR_BIT) {
  VulkanBuffer staging(device, {"texels", uint64_t{16} * desc.width * desc.height, Memory::pinned});
  std::memcpy(staging.map(), rgba, staging.desc.size);
  device.run_now([&](VkCommandBuffer commands) {
    constexpr auto kFilling = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    const VkBufferImageCopy all{0, 0, 0, kColourLayers, {}, {desc.width, desc.height, 1}};
    device.transition(commands, image.handle, VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_LAYOUT_UNDEFINED,
                      kFilling);
    device.vk.CmdCopyBufferToImage(commands, staging.handle, image.handle, kFilling, 1, &all);
    device.transition(commands, image.handle, VK_IMAGE_ASPECT_COLOR_BIT, kFilling,
                      VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  });
}

std::unique_ptr<Texture> VulkanDevice::create_texture(const TextureDesc& desc, const float* rgba) {
  return std::make_unique<VulkanTexture>(*this, desc, rgba);
}

}  // namespace mangekyo::vulkan
