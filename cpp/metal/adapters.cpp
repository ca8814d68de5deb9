// What Metal says of a GPU. Limits that it cannot be asked for are from Apple's feature set tables.
#include <cstdlib>

#include "device.hpp"
#include "support.hpp"

namespace mangekyo::metal {
namespace {

bool mentions(const std::string& name, const char* word) {
  return name.find(word) != std::string::npos;
}

const char* kind(MTLDevice* gpu, const std::string& name) {
  if (mentions(name, "Paravirtual")) return "virtual";
  return gpu->hasUnifiedMemory() ? "integrated" : "discrete";
}

// The driver is part of the system: "Version 15.1 (Build 24B83)" becomes "15.1 (Build 24B83)".
std::string system_version() {
  NSProcessInfo* process = send_to_class<NSProcessInfo, NSProcessInfo*>("processInfo");
  const std::string text = process->operatingSystemVersionString()->UTF8String();
  const size_t digit = text.find_first_of("0123456789");
  return digit == std::string::npos ? text : text.substr(digit);
}

std::vector<Facts> list_adapters() {
  const Pool pool;
  const auto devices = all_devices();
  std::vector<Facts> adapters;
  for (uint32_t i = 0; i < devices->count(); ++i) {
    adapters.push_back(describe_adapter(devices->objectAtIndex(i), i));
  }
  return adapters;
}

std::unique_ptr<Device> open(const OpenOptions& options) {
  // Metal reads this once, before its first device exists. Its validation keeps no messages: it
  // prints the first error and ends the process.
  if (options.debug) setenv("MTL_DEBUG_LAYER", "1", /*overwrite=*/0);
  const Pool pool;
  const auto devices = all_devices();
  if (options.adapter >= devices->count()) throw Unsupported("Metal no longer lists that GPU");
  auto gpu = keep(devices->objectAtIndex(options.adapter), "MTLCopyAllDevices");
  return std::make_unique<MetalDevice>(std::move(gpu), options);
}

}  // namespace

Facts describe_adapter(MTLDevice* gpu, uint32_t index) {
  const std::string name = gpu->name()->UTF8String();
  // MoltenVK gives the same bytes as its LUID, which joins the two views of one GPU.
  const uint64_t luid = __builtin_bswap64(gpu->registryID());
  Facts facts{
      {"index", int64_t{index}},
      {"name", name},
      {"kind", kind(gpu, name)},
      {"luid", hex(&luid, sizeof luid)},
      {"driver_name", "macOS"},
      {"driver_version", system_version()},
      {"api_version", gpu->supportsFamily(MTLGPUFamily::Metal3) ? "3" : "2"},
      {"memory_bytes", static_cast<int64_t>(gpu->recommendedMaxWorkingSetSize())},
  };
  const std::pair<const char*, int64_t> vendors[] = {
      {"Apple", 0x106b}, {"AMD", 0x1002}, {"Intel", 0x8086}, {"NVIDIA", 0x10de}};
  for (const auto& [vendor, id] : vendors) {
    if (mentions(name, vendor)) facts["vendor_id"] = id;
  }
  return facts;
}

Facts describe_limits(MTLDevice* gpu) {
  const bool apple_silicon = gpu->supportsFamily(MTLGPUFamily::Apple7);
  std::vector<std::string> features{"compute",       "draw",     "vertex_buffers",
                                    "point_size",    "textures", "threads",
                                    "shared_memory", "atomics",  "sample_counts"};
  if (timestamp_sampling(gpu) != Sampling::none) features.push_back("timestamps");
  // With unified memory there is no bus for a kernel to reach across.
  if (!gpu->hasUnifiedMemory()) features.push_back("host_memory");
  if (apple_silicon || gpu->supportsFamily(MTLGPUFamily::Mac2)) features.push_back("subgroups");
  // Older AMD cards compute `half` in 32 bits.
  if (apple_silicon || gpu->supportsFamily(MTLGPUFamily::Metal3)) features.push_back("fp16");

  const auto longest = static_cast<int64_t>(gpu->maxBufferLength());
  Facts facts{
      {"features", features},
      {"max_allocation", longest},
      {"max_binding", longest},
      {"binding_alignment", int64_t{256}},
      {"max_buffers", int64_t{constants_index}},
      // Metal sets no limit on groups, but a thread's position in the grid has 32 bits.
      {"max_groups_x", int64_t{UINT32_MAX / 1024}},
      {"max_groups_y", int64_t{65535}},
      {"max_groups_z", int64_t{65535}},
      {"max_group_threads", int64_t{1024}},
      {"max_shared_bytes", static_cast<int64_t>(gpu->maxThreadgroupMemoryLength())},
      {"max_image_size", int64_t{16384}},
  };
  if (apple_silicon) facts["subgroup_size"] = int64_t{32};
  return facts;
}

// The default depends on the SDK that Python itself was linked with, which may be years old.
MTLLanguageVersion language_version(MTLDevice* gpu) {
  return gpu->supportsFamily(MTLGPUFamily::Metal3) ? MTLLanguageVersion::_3_0
                                                   : MTLLanguageVersion::_2_3;
}

Backend backend() { return {"metal", list_adapters, open}; }

}  // namespace mangekyo::metal
