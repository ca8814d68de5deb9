set(extensions
    VK_EXT_debug_utils
    VK_EXT_host_query_reset
    VK_EXT_memory_budget
    VK_EXT_pci_bus_info
    VK_EXT_validation_features
    VK_KHR_cooperative_matrix
    VK_KHR_driver_properties
    VK_KHR_portability_enumeration
    VK_KHR_shader_float16_int8
    VK_KHR_surface
    VK_KHR_swapchain
    VK_KHR_vulkan_memory_model)
add_glad_loader(vulkan vulkan=1.3 "${extensions}")
add_backend()
