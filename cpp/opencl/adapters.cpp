#include <algorithm>
#include <iterator>
#include <sstream>

#include "device.hpp"

namespace mangekyo::opencl {
namespace {

std::vector<std::string> words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// "OpenCL 3.0 CUDA" gives "3.0".
std::string api_version(const Adapter& adapter) {
  const std::vector<std::string> parts = words(adapter.string(CL_DEVICE_VERSION));
  return parts.size() > 1 ? parts[1] : "";
}

std::vector<Adapter> find_adapters() {
  std::vector<Adapter> adapters;
  for (const Platform& platform : load_platforms()) {
    const auto& get = platform.cl->getDeviceIDs;
    cl_uint count = 0;
    // A driver for hardware that is absent fails here, and must not hide the others.
    if (get.unchecked(platform.id, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> ids(count);
    if (count) get(platform.id, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
    for (cl_device_id id : ids) {
      Adapter adapter(platform, id);
      if (api_version(adapter) >= "1.2" && adapter.number<cl_uint>(CL_DEVICE_COMPILER_AVAILABLE)) {
        adapters.push_back(std::move(adapter));
      }
    }
  }
  if (adapters.empty()) throw Unsupported("no driver has a device with OpenCL 1.2 or later");
  return adapters;
}

// Drivers list these extensions also for devices that cannot answer, such as a GPU on no PCI bus.
template <class Value>
std::optional<Value> ask(const Adapter& adapter, const char* extension, cl_uint which) {
  Value answer{};
  const auto query = adapter.platform.cl->getDeviceInfo.unchecked;
  if (!adapter.has(extension) || query(adapter.id, which, sizeof answer, &answer, nullptr)) {
    return std::nullopt;
  }
  return answer;
}

void add_identity(const Adapter& adapter, Facts& facts) {
  // AMD's older query knows no PCI domain.
  struct AmdTopology {
    cl_uint type;  // 1 for PCIe
    uint8_t unused[17], bus, device, function;
  };
  if (const auto pci = ask<cl_device_pci_bus_info_khr>(adapter, "cl_khr_pci_bus_info",
                                                       CL_DEVICE_PCI_BUS_INFO_KHR)) {
    facts["pci"] = pci_address(pci->pci_domain, pci->pci_bus, pci->pci_device, pci->pci_function);
  } else if (const auto amd =
                 ask<AmdTopology>(adapter, "cl_amd_device_attribute_query", CL_DEVICE_TOPOLOGY_AMD);
             amd && amd->type == 1) {
    facts["pci"] = pci_address(0, amd->bus, amd->device, amd->function);
  }

  const char* ids = "cl_khr_device_uuid";
  if (const auto uuid = ask<std::array<uint8_t, 16>>(adapter, ids, CL_DEVICE_UUID_KHR)) {
    facts["uuid"] = hex(uuid->data(), uuid->size());
  }
  if (ask<cl_uint>(adapter, ids, CL_DEVICE_LUID_VALID_KHR).value_or(0)) {
    if (const auto luid = ask<std::array<uint8_t, 8>>(adapter, ids, CL_DEVICE_LUID_KHR)) {
      facts["luid"] = hex(luid->data(), luid->size());
    }
  }
}

std::vector<Facts> list_adapters() {
  std::vector<Facts> list;
  for (const Adapter& adapter : find_adapters()) list.push_back(adapter.describe());
  return list;
}

std::unique_ptr<mangekyo::Device> open(const OpenOptions& options) {
  if (options.window) throw Unsupported("OpenCL cannot draw");
  std::vector<Adapter> adapters = find_adapters();
  if (options.adapter >= adapters.size()) throw Unsupported("the OpenCL device is gone");
  return std::make_unique<Device>(std::move(adapters[options.adapter]), options.debug);
}

}  // namespace

Adapter::Adapter(Platform platform, cl_device_id id)
    : platform(std::move(platform)), id(id), extensions(words(string(CL_DEVICE_EXTENSIONS))) {}

bool Adapter::has(const char* extension) const {
  return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
}

int64_t Adapter::capability() const {
  // The second extension tells NVIDIA's own compiler from PoCL's on the same card.
  if (!has("cl_nv_device_attribute_query") || !has("cl_nv_compiler_options")) return 0;
  return number<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) * 10 +
         number<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
}

Facts Adapter::describe() const {
  const std::string driver = text(platform.cl->getPlatformInfo, platform.id, CL_PLATFORM_NAME);
  const bool cpu = number<cl_ulong>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
  const bool unified = number<cl_uint>(CL_DEVICE_HOST_UNIFIED_MEMORY);
  Facts facts{
      {"name", string(CL_DEVICE_NAME)},
      {"kind", std::string(cpu       ? "software"
                           : unified ? "integrated"
                                     : "discrete")},
      {"vendor_id", number<cl_uint>(CL_DEVICE_VENDOR_ID)},
      {"driver_name", driver == "NVIDIA CUDA" ? std::string("NVIDIA") : driver},
      {"driver_version", string(CL_DRIVER_VERSION)},
      {"api_version", api_version(*this)},
      {"memory_bytes", number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)},
      {"compute_units", number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)},
      {"core_mhz", number<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY)},
  };
  add_identity(*this, facts);
  if (driver == "OpenCLOn12" || driver == "clvk") facts["layer"] = driver;
  if (const int64_t sm = capability()) facts["architecture"] = "sm_" + std::to_string(sm);
  // AMD gives the architecture as the name, and the name as the board's.
  if (const auto board = ask<std::array<char, 256>>(*this, "cl_amd_device_attribute_query",
                                                    CL_DEVICE_BOARD_NAME_AMD);
      board && board->front()) {
    const std::string target = string(CL_DEVICE_NAME);
    facts["architecture"] = target.substr(0, target.find(':'));
    facts["name"] = std::string(board->data());
  }
  return facts;
}

Backend backend() { return {"opencl", list_adapters, open}; }

}  // namespace mangekyo::opencl
