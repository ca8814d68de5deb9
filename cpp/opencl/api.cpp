#include "api.hpp"

#include <algorithm>
#include <cstdlib>

namespace mangekyo::opencl {
namespace {

using GetPlatformIDs = cl_int (*)(cl_uint, cl_platform_id*, cl_uint*);

const char* error_name(cl_int result) {
#define NAMED(code) \
  case code:        \
    return #code
  switch (result) {
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAMED(CL_OUT_OF_RESOURCES);
    NAMED(CL_OUT_OF_HOST_MEMORY);
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAMED(CL_INVALID_VALUE);
    NAMED(CL_INVALID_COMMAND_QUEUE);
    NAMED(CL_INVALID_BUILD_OPTIONS);
    NAMED(CL_INVALID_KERNEL_NAME);
    NAMED(CL_INVALID_ARG_INDEX);
    NAMED(CL_INVALID_ARG_SIZE);
    NAMED(CL_INVALID_KERNEL_ARGS);
    NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NAMED(CL_INVALID_BUFFER_SIZE);
    default:
      return "an OpenCL error";
  }
#undef NAMED
}

std::vector<cl_platform_id> platform_ids(GetPlatformIDs get) {
  cl_uint count = 0;
  // With no driver behind it, a loader reports an error rather than none.
  if (get(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> ids(count);
  check("clGetPlatformIDs", get(count, ids.data(), nullptr));
  return ids;
}

void add_registered(std::vector<Platform>& platforms) {
  const Library loader{"libOpenCL.so.1", "libOpenCL.so", "OpenCL.dll",
                       "/System/Library/Frameworks/OpenCL.framework/OpenCL"};
  GetPlatformIDs get = nullptr;
  loader.require(get, "clGetPlatformIDs");
  const auto cl = std::make_shared<const Api>([loader](const char* symbol, size_t) {
    void* function = nullptr;
    loader.require(function, symbol);
    return function;
  });
  for (cl_platform_id id : platform_ids(get)) platforms.push_back({cl, id});
}

// NVIDIA's container runtime brings the driver, but neither a loader nor the file that registers
// the driver with one. Each of a driver's objects starts with a pointer to its dispatch table.
void add_unregistered(std::vector<Platform>& platforms) {
  if (std::getenv("OCL_ICD_VENDORS")) return;  // the user has chosen the drivers
  void* (*find)(const char*) = nullptr;
  Library{"libnvidia-opencl.so.1"}.require(find, "clGetExtensionFunctionAddress");
  const auto get = reinterpret_cast<GetPlatformIDs>(find("clIcdGetPlatformIDsKHR"));
  if (!get) return;
  for (cl_platform_id id : platform_ids(get)) {
    const auto same = [id](const Platform& platform) { return platform.id == id; };
    if (std::any_of(platforms.begin(), platforms.end(), same)) continue;
    void* const* table = *reinterpret_cast<void* const* const*>(id);
    const auto resolve = [table](const char*, size_t place) { return table[place]; };
    platforms.push_back({std::make_shared<const Api>(resolve), id});
  }
}

}  // namespace

void check(const char* symbol, cl_int result) {
  if (result == CL_SUCCESS) return;
  const std::string message =
      std::string(symbol) + " failed: " + error_name(result) + " (" + std::to_string(result) + ")";
  switch (result) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_INVALID_BUFFER_SIZE:
      throw TooLarge(message);
    case CL_INVALID_WORK_GROUP_SIZE:
      throw Unsupported("the kernel's group is too large for this device: " + message);
    default:
      throw DriverError(message);
  }
}

std::vector<Platform> load_platforms() {
  std::vector<Platform> platforms;
  std::string lacking = "the OpenCL loader lists no driver";
  try {
    add_registered(platforms);
  } catch (const Unsupported& error) {
    lacking = error.what();
  }
  try {
    add_unregistered(platforms);
  } catch (const Unsupported&) {
    // Most machines have no such driver.
  }
  if (platforms.empty()) throw Unsupported(lacking);
  return platforms;
}

}  // namespace mangekyo::opencl
