// Compute and graphics pipelines, from SPIR-V.
#include <cstring>

#include "device.hpp"

namespace mangekyo::vulkan {
namespace {

constexpr uint32_t kSpirvMagic = 0x07230203;

VkPipelineShaderStageCreateInfo stage(const VulkanDevice& device, Cleanup& owner,
                                      VkShaderStageFlagBits kind, const std::string& code) {
  std::vector<uint32_t> words(code.size() / 4 + 1);
  std::memcpy(words.data(), code.data(), code.size());
  if (code.size() % 4 || words[0] != kSpirvMagic) throw CompileError("the code is not SPIR-V");
  const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                      code.size(), words.data()};
  return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kind,
          VK_MAKE(device, owner, ShaderModule, info),          "main"};
}

VkPipeline create_compute(const VulkanDevice& device, const PipelineDesc& desc,
                          VkPipelineLayout layout) {
  Cleanup modules;
  const VkComputePipelineCreateInfo info{
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
      stage(device, modules, VK_SHADER_STAGE_COMPUTE_BIT, desc.compute), layout};
  VkPipeline pipeline;
  VK_CHECK(device.vk, CreateComputePipelines, device.handle, VK_NULL_HANDLE, 1, &info, nullptr,
           &pipeline);
  return pipeline;
}

VkPipeline create_graphics(const VulkanDevice& device, const PipelineDesc& desc,
                           VkPipelineLayout layout) {
  if (!device.clear_pass) throw Unsupported("this GPU has no Vulkan graphics queue");
  Cleanup modules;
  const VkPipelineShaderStageCreateInfo stages[]{
      stage(device, modules, VK_SHADER_STAGE_VERTEX_BIT, desc.vertex),
      stage(device, modules, VK_SHADER_STAGE_FRAGMENT_BIT, desc.fragment)};
  const VkPipelineVertexInputStateCreateInfo no_arrays{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, nullptr, 0,
      desc.topology == Topology::points ? VK_PRIMITIVE_TOPOLOGY_POINT_LIST
                                        : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
  const VkPipelineViewportStateCreateInfo viewport{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, nullptr, 1};
  VkPipelineRasterizationStateCreateInfo raster{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO};
  raster.lineWidth = 1;
  const VkPipelineMultisampleStateCreateInfo one_sample{
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr, 0, VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo depth{
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      nullptr,
      0,
      desc.depth_test,
      desc.depth_test,
      VK_COMPARE_OP_LESS};

  VkPipelineColorBlendAttachmentState add{desc.additive};
  add.srcColorBlendFactor = add.dstColorBlendFactor = VK_BLEND_FACTOR_ONE;
  add.srcAlphaBlendFactor = add.dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE;
  add.colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                       VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT;
  VkPipelineColorBlendStateCreateInfo blend{
      VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
  blend.attachmentCount = 1;
  blend.pAttachments = &add;
  const VkDynamicState changing[]{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  const VkPipelineDynamicStateCreateInfo dynamic{
      VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 2, changing};

  const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          nullptr,
                                          0,
                                          2,
                                          stages,
                                          &no_arrays,
                                          &assembly,
                                          nullptr,
                                          &viewport,
                                          &raster,
                                          &one_sample,
                                          &depth,
                                          &blend,
                                          &dynamic,
                                          layout,
                                          device.clear_pass};
  VkPipeline pipeline;
  VK_CHECK(device.vk, CreateGraphicsPipelines, device.handle, VK_NULL_HANDLE, 1, &info, nullptr,
           &pipeline);
  return pipeline;
}

}  // namespace

VulkanPipeline::VulkanPipeline(const VulkanDevice& device, const PipelineDesc& desc)
    : Pipeline(desc),
      stages(desc.draws() ? VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT
                          : VK_SHADER_STAGE_COMPUTE_BIT) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (const Slot slot : desc.slots)
    bindings.push_back({static_cast<uint32_t>(bindings.size()), descriptor_type(slot), 1, stages});
  const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            nullptr, 0, static_cast<uint32_t>(bindings.size()),
                                            bindings.data()};
  set_layout = VK_MAKE(device, cleanup, DescriptorSetLayout, set);
  const VkPushConstantRange constants{stages, 0, desc.constant_bytes};
  const VkPipelineLayoutCreateInfo info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &constants};
  layout = VK_MAKE(device, cleanup, PipelineLayout, info);

  handle = (desc.draws() ? create_graphics : create_compute)(device, desc, layout);
  cleanup.add([this, &device] { device.vk.DestroyPipeline(device.handle, handle, nullptr); });
  device.set_name(VK_OBJECT_TYPE_PIPELINE, handle, desc.name);
}

std::unique_ptr<Pipeline> VulkanDevice::create_pipeline(const PipelineDesc& desc) {
  return std::make_unique<VulkanPipeline>(*this, desc);
}

}  // namespace mangekyo::vulkan
