#include "matrices.hpp"

namespace mangekyo::vulkan {
namespace {

constexpr int kBfloat16 = 1000141000, kFloat8E4M3 = 1000491002;  // VkComponentTypeKHR

}  // namespace

void Matrices::request(VkPhysicalDeviceFeatures2& all,
                       const std::function<bool(const char*)>& enable) {
  if (!enable(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME)) return;
  chain(all, matrix_);
  if (enable(VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME)) chain(all, model_);
  if (enable("VK_KHR_shader_bfloat16")) chain(all, bfloat16_);
  if (enable("VK_EXT_shader_float8")) chain(all, float8_);
}

void Matrices::drop_unused() {
  matrix_.cooperativeMatrixRobustBufferAccess = VK_FALSE;
  model_.vulkanMemoryModelAvailabilityVisibilityChains = VK_FALSE;
}

const char* Matrices::operand_type(const VkCooperativeMatrixPropertiesKHR& shape) const {
  if (shape.scope != VK_SCOPE_SUBGROUP_KHR || shape.saturatingAccumulation ||
      shape.AType != shape.BType || shape.CType != shape.ResultType)
    return nullptr;
  const int type = shape.AType;
  if (shape.CType == VK_COMPONENT_TYPE_SINT32_KHR)
    return type == VK_COMPONENT_TYPE_SINT8_KHR ? "int8" : nullptr;
  if (shape.CType != VK_COMPONENT_TYPE_FLOAT32_KHR) return nullptr;
  if (type == kBfloat16 && bfloat16_.matrix) return "bf16";
  if (type == kFloat8E4M3 && float8_.matrix) return "fp8";
  return type == VK_COMPONENT_TYPE_FLOAT16_KHR ? "fp16" : nullptr;
}

std::vector<std::string> Matrices::shapes(const GladVulkanContext& vk, VkPhysicalDevice gpu) const {
  if (!matrix_.cooperativeMatrix || !model_.vulkanMemoryModel) return {};
  uint32_t count = 0;
  VK_CHECK(vk, GetPhysicalDeviceCooperativeMatrixPropertiesKHR, gpu, &count, nullptr);
  std::vector<VkCooperativeMatrixPropertiesKHR> all(
      count, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  VK_CHECK(vk, GetPhysicalDeviceCooperativeMatrixPropertiesKHR, gpu, &count, all.data());

  std::vector<std::string> names;
  for (const auto& shape : all) {
    if (const char* type = operand_type(shape)) {
      names.push_back(std::string("matrix_") + type + "_" + std::to_string(shape.MSize) + "x" +
                      std::to_string(shape.NSize) + "x" + std::to_string(shape.KSize));
    }
  }
  return names;
}

}  // namespace mangekyo::vulkan
