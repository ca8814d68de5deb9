// Cooperative matrices: the features to enable, and the shapes that the GPU multiplies.
#pragma once

#include <functional>

#include "api.hpp"

namespace mangekyo::vulkan {

class Matrices {
 public:
  // Chains the features into `all`, for the driver to fill in. `enable` asks for an extension, and
  // says whether it is offered. This object must stay in place until the device is created.
  void request(VkPhysicalDeviceFeatures2& all, const std::function<bool(const char*)>& enable);
  // Once they are filled in, turns off those that may cost speed.
  void drop_unused();

  // Such as "matrix_fp16_16x8x16": the operands' type, then M, N and K. Sums have 32 bits.
  std::vector<std::string> shapes(const GladVulkanContext& vk, VkPhysicalDevice gpu) const;

 private:
  const char* operand_type(const VkCooperativeMatrixPropertiesKHR& shape) const;

  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceVulkanMemoryModelFeatures model_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES};

  // These two extensions are newer than the loader's registry.
  struct {
    VkStructureType sType = static_cast<VkStructureType>(1000141000);
    void* pNext = nullptr;
    VkBool32 type = 0, dot_product = 0, matrix = 0;
  } bfloat16_;
  struct {
    VkStructureType sType = static_cast<VkStructureType>(1000567000);
    void* pNext = nullptr;
    VkBool32 type = 0, matrix = 0;
  } float8_;
};

}  // namespace mangekyo::vulkan
