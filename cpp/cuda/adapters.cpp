#include "device.hpp"

#ifndef _WIN32
#include <dlfcn.h>

#include <filesystem>
#endif

namespace mangekyo::cuda {
namespace {

// The API tells only which CUDA it supports. On Linux the library's file bears the driver's
// version.
std::string driver_version([[maybe_unused]] const Api& cu) {
#ifndef _WIN32
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(cu.init.unchecked), &library)) {
    std::error_code ignored;
    const std::string file = std::filesystem::canonical(library.dli_fname, ignored).filename();
    const std::string stem = "libcuda.so.";
    // "1" and "1.1" are versions of the interface.
    if (file.rfind(stem, 0) == 0 && file.size() > stem.size() + 3) return file.substr(stem.size());
  }
#endif
  return "";
}

std::vector<Facts> list_adapters() {
  const Api cu;
  int count = 0;
  cu.deviceGetCount(&count);
  std::vector<Facts> adapters;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    cu.deviceGet(&device, ordinal);
    adapters.push_back(describe(cu, device));
  }
  return adapters;
}

std::unique_ptr<mangekyo::Device> open(const OpenOptions& options) {
  return std::make_unique<Device>(options);
}

}  // namespace

Facts describe(const Api& cu, CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) { return cu.attribute(device, which); };
  char name[256] = {};
  cu.deviceGetName(name, sizeof name - 1, device);
  CUuuid uuid{};
  cu.deviceGetUuid(&uuid, device);
  size_t memory = 0;
  cu.deviceTotalMem(&memory, device);
  int version = 0;
  cu.driverGetVersion(&version);

  Facts facts{
      {"name", std::string(name)},
      {"kind", std::string(attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) ? "integrated" : "discrete")},
      {"vendor_id", int64_t{0x10de}},
      {"pci", pci_address(attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                          attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                          attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0)},
      {"uuid", hex(uuid.bytes, sizeof uuid.bytes)},
      {"driver_name", std::string("NVIDIA")},
      {"driver_version", driver_version(cu)},
      {"api_version", std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10)},
      {"memory_bytes", static_cast<int64_t>(memory)},
      {"compute_units", int64_t{attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)}},
      {"core_mhz", int64_t{attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000}},
      {"memory_mhz", int64_t{attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000}},
      {"bus_bits", int64_t{attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)}},
      {"architecture",
       "sm_" + std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR))},
  };
#ifdef _WIN32
  // A card in compute-only mode has no LUID.
  char luid[8];
  unsigned node_mask = 0;
  if (cu.deviceGetLuid.unchecked(luid, &node_mask, device) == CUDA_SUCCESS) {
    facts["luid"] = hex(luid, sizeof luid);
    int64_t node = 0;
    while (node_mask >>= 1) ++node;
    facts["node"] = node;
  }
#endif
  return facts;
}

Backend backend() { return {"cuda", list_adapters, open}; }

}  // namespace mangekyo::cuda
