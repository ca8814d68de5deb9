// The part of OpenCL 1.2 that the backend uses. Types and constants keep their names from Khronos's
// headers, and tests/gpu/test_declarations.py checks each against those.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "library.hpp"

namespace mangekyo::opencl {

using cl_int = int32_t;
using cl_uint = uint32_t;
using cl_ulong = uint64_t;
using cl_context_properties = intptr_t;
using cl_platform_id = struct PlatformObject*;
using cl_device_id = struct DeviceObject*;
using cl_context = struct ContextObject*;
using cl_command_queue = struct QueueObject*;
using cl_mem = struct MemoryObject*;
using cl_program = struct ProgramObject*;
using cl_kernel = struct KernelObject*;
using cl_event = struct EventObject*;

constexpr int CL_SUCCESS = 0;
constexpr int CL_DEVICE_NOT_FOUND = -1;
constexpr int CL_MEM_OBJECT_ALLOCATION_FAILURE = -4;
constexpr int CL_OUT_OF_RESOURCES = -5;
constexpr int CL_OUT_OF_HOST_MEMORY = -6;
constexpr int CL_PROFILING_INFO_NOT_AVAILABLE = -7;
constexpr int CL_BUILD_PROGRAM_FAILURE = -11;
constexpr int CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14;
constexpr int CL_INVALID_VALUE = -30;
constexpr int CL_INVALID_COMMAND_QUEUE = -36;
constexpr int CL_INVALID_BUILD_OPTIONS = -43;
constexpr int CL_INVALID_KERNEL_NAME = -46;
constexpr int CL_INVALID_ARG_INDEX = -49;
constexpr int CL_INVALID_ARG_SIZE = -51;
constexpr int CL_INVALID_KERNEL_ARGS = -52;
constexpr int CL_INVALID_WORK_GROUP_SIZE = -54;
constexpr int CL_INVALID_BUFFER_SIZE = -61;

constexpr int CL_PLATFORM_NAME = 0x0902;
constexpr int CL_DEVICE_TYPE_CPU = 2;
constexpr cl_ulong CL_DEVICE_TYPE_ALL = 0xFFFFFFFF;
constexpr int CL_DEVICE_TYPE = 0x1000;
constexpr int CL_DEVICE_VENDOR_ID = 0x1001;
constexpr int CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002;
constexpr int CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004;
constexpr int CL_DEVICE_MAX_CLOCK_FREQUENCY = 0x100C;
constexpr int CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010;
constexpr int CL_DEVICE_IMAGE2D_MAX_WIDTH = 0x1011;
constexpr int CL_DEVICE_IMAGE2D_MAX_HEIGHT = 0x1012;
constexpr int CL_DEVICE_IMAGE_SUPPORT = 0x1016;
constexpr int CL_DEVICE_MAX_PARAMETER_SIZE = 0x1017;
constexpr int CL_DEVICE_MEM_BASE_ADDR_ALIGN = 0x1019;
constexpr int CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F;
constexpr int CL_DEVICE_LOCAL_MEM_SIZE = 0x1023;
constexpr int CL_DEVICE_COMPILER_AVAILABLE = 0x1028;
constexpr int CL_DEVICE_NAME = 0x102B;
constexpr int CL_DRIVER_VERSION = 0x102D;
constexpr int CL_DEVICE_VERSION = 0x102F;
constexpr int CL_DEVICE_EXTENSIONS = 0x1030;
constexpr int CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035;
constexpr int CL_DEVICE_UUID_KHR = 0x106A;
constexpr int CL_DEVICE_LUID_VALID_KHR = 0x106C;
constexpr int CL_DEVICE_LUID_KHR = 0x106D;
constexpr int CL_DEVICE_PCI_BUS_INFO_KHR = 0x410F;
constexpr int CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000;
constexpr int CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001;
constexpr int CL_DEVICE_WARP_SIZE_NV = 0x4003;
constexpr int CL_DEVICE_TOPOLOGY_AMD = 0x4037;
constexpr int CL_DEVICE_BOARD_NAME_AMD = 0x4038;

constexpr int CL_CONTEXT_PLATFORM = 0x1084;
constexpr int CL_QUEUE_PROFILING_ENABLE = 2;
constexpr int CL_MEM_READ_WRITE = 1;
constexpr int CL_MEM_READ_ONLY = 4;
constexpr int CL_MEM_ALLOC_HOST_PTR = 16;
constexpr int CL_MEM_COPY_HOST_PTR = 32;
constexpr int CL_MAP_READ = 1;
constexpr int CL_MAP_WRITE = 2;
constexpr int CL_BUFFER_CREATE_TYPE_REGION = 0x1220;
constexpr int CL_RGBA = 0x10B5;
constexpr int CL_FLOAT = 0x10DE;
constexpr int CL_MEM_OBJECT_IMAGE2D = 0x10F1;
constexpr int CL_PROGRAM_BUILD_LOG = 0x1183;
constexpr int CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3;
constexpr int CL_COMPLETE = 0;
constexpr int CL_PROFILING_COMMAND_START = 0x1282;
constexpr int CL_PROFILING_COMMAND_END = 0x1283;

struct cl_device_pci_bus_info_khr {
  cl_uint pci_domain;
  cl_uint pci_bus;
  cl_uint pci_device;
  cl_uint pci_function;
};

struct cl_buffer_region {
  size_t origin;
  size_t size;
};

struct cl_image_format {
  cl_uint image_channel_order;
  cl_uint image_channel_data_type;
};

struct cl_image_desc {
  cl_uint image_type;
  size_t image_width;
  size_t image_height;
  size_t image_depth;
  size_t image_array_size;
  size_t image_row_pitch;
  size_t image_slice_pitch;
  cl_uint num_mip_levels;
  cl_uint num_samples;
  cl_mem buffer;
};

// Throws unless the result is success.
void check(const char* symbol, cl_int result);

// The entry points, of the system's loader or of one driver.
class Api {
 public:
  // Finds an entry point by its name, or by its place in a driver's dispatch table.
  using Resolve = std::function<void*(const char* symbol, size_t place)>;

 private:
  const Resolve resolve_;

  template <class Signature>
  struct Entry {
    Entry(const Api& api, const char* symbol, size_t place)
        : symbol(symbol), unchecked(reinterpret_cast<Signature*>(api.resolve_(symbol, place))) {}
    const char* symbol;
    Signature* unchecked;
  };

  // An entry point that returns its status. Calling it throws unless it succeeds.
  template <class... Arguments>
  struct Call : Entry<cl_int(Arguments...)> {
    using Entry<cl_int(Arguments...)>::Entry;
    void operator()(Arguments... arguments) const {
      check(this->symbol, this->unchecked(arguments...));
    }
  };

  // Likewise, for one that returns an object and takes a last argument for its status.
  template <class Object, class... Arguments>
  struct Create : Entry<Object(Arguments..., cl_int*)> {
    using Entry<Object(Arguments..., cl_int*)>::Entry;
    Object operator()(Arguments... arguments) const {
      cl_int result = CL_SUCCESS;
      Object object = this->unchecked(arguments..., &result);
      check(this->symbol, result);
      return object;
    }
  };

 public:
  explicit Api(Resolve resolve) : resolve_(std::move(resolve)) {}

  Call<cl_platform_id, cl_uint, size_t, void*, size_t*> getPlatformInfo{*this, "clGetPlatformInfo",
                                                                        1};
  Call<cl_platform_id, cl_ulong, cl_uint, cl_device_id*, cl_uint*> getDeviceIDs{
      *this, "clGetDeviceIDs", 2};
  Call<cl_device_id, cl_uint, size_t, void*, size_t*> getDeviceInfo{*this, "clGetDeviceInfo", 3};
  Entry<void*(cl_platform_id, const char*)> getExtensionFunctionAddress{
      *this, "clGetExtensionFunctionAddressForPlatform", 107};

  Create<cl_context, const cl_context_properties*, cl_uint, const cl_device_id*,
         void (*)(const char*, const void*, size_t, void*), void*>
      createContext{*this, "clCreateContext", 4};
  Call<cl_context> releaseContext{*this, "clReleaseContext", 7};
  Create<cl_command_queue, cl_context, cl_device_id, cl_ulong> createCommandQueue{
      *this, "clCreateCommandQueue", 9};
  Call<cl_command_queue> releaseCommandQueue{*this, "clReleaseCommandQueue", 11};
  Call<cl_command_queue> flush{*this, "clFlush", 46};
  Call<cl_command_queue> finish{*this, "clFinish", 47};

  Create<cl_mem, cl_context, cl_ulong, size_t, void*> createBuffer{*this, "clCreateBuffer", 14};
  Create<cl_mem, cl_mem, cl_ulong, cl_uint, const void*> createSubBuffer{*this, "clCreateSubBuffer",
                                                                         82};
  Create<cl_mem, cl_context, cl_ulong, const cl_image_format*, const cl_image_desc*, void*>
      createImage{*this, "clCreateImage", 96};
  Call<cl_mem> releaseMemObject{*this, "clReleaseMemObject", 18};

  Create<cl_program, cl_context, cl_uint, const char**, const size_t*> createProgramWithSource{
      *this, "clCreateProgramWithSource", 26};
  Call<cl_program, cl_uint, const cl_device_id*, const char*, void (*)(cl_program, void*), void*>
      buildProgram{*this, "clBuildProgram", 30};
  Call<cl_program, cl_device_id, cl_uint, size_t, void*, size_t*> getProgramBuildInfo{
      *this, "clGetProgramBuildInfo", 33};
  Call<cl_program> releaseProgram{*this, "clReleaseProgram", 29};
  Create<cl_kernel, cl_program, const char*> createKernel{*this, "clCreateKernel", 34};
  Call<cl_kernel, cl_uint, size_t, const void*> setKernelArg{*this, "clSetKernelArg", 38};
  Call<cl_kernel> releaseKernel{*this, "clReleaseKernel", 37};

  Call<cl_uint, const cl_event*> waitForEvents{*this, "clWaitForEvents", 41};
  Call<cl_event, cl_uint, size_t, void*, size_t*> getEventInfo{*this, "clGetEventInfo", 42};
  Call<cl_event, cl_uint, size_t, void*, size_t*> getEventProfilingInfo{
      *this, "clGetEventProfilingInfo", 45};
  Call<cl_event> releaseEvent{*this, "clReleaseEvent", 44};

  Call<cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*, const size_t*, cl_uint,
       const cl_event*, cl_event*>
      enqueueNDRangeKernel{*this, "clEnqueueNDRangeKernel", 59};
  Call<cl_command_queue, cl_mem, cl_uint, size_t, size_t, void*, cl_uint, const cl_event*,
       cl_event*>
      enqueueReadBuffer{*this, "clEnqueueReadBuffer", 48};
  Call<cl_command_queue, cl_mem, cl_uint, size_t, size_t, const void*, cl_uint, const cl_event*,
       cl_event*>
      enqueueWriteBuffer{*this, "clEnqueueWriteBuffer", 49};
  Call<cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint, const cl_event*,
       cl_event*>
      enqueueCopyBuffer{*this, "clEnqueueCopyBuffer", 50};
  Create<void*, cl_command_queue, cl_mem, cl_uint, cl_ulong, size_t, size_t, cl_uint,
         const cl_event*, cl_event*>
      enqueueMapBuffer{*this, "clEnqueueMapBuffer", 56};
  Call<cl_command_queue, cl_mem, void*, cl_uint, const cl_event*, cl_event*> enqueueUnmapMemObject{
      *this, "clEnqueueUnmapMemObject", 58};
  Call<cl_command_queue, cl_uint, const cl_event*, cl_event*> enqueueBarrierWithWaitList{
      *this, "clEnqueueBarrierWithWaitList", 106};
};

// The text that one of the get...Info calls gives, without its terminator.
template <class Query, class... Arguments>
std::string text(const Query& query, Arguments... arguments) {
  size_t size = 0;
  query(arguments..., 0, nullptr, &size);
  std::string value(size + 1, '\0');
  query(arguments..., size, value.data(), nullptr);
  return value.c_str();
}

// The fixed-size value that such a call gives.
template <class Value, class Query, class... Arguments>
Value value(const Query& query, Arguments... arguments) {
  Value result{};
  query(arguments..., sizeof result, &result, nullptr);
  return result;
}

struct Platform {
  std::shared_ptr<const Api> cl;
  cl_platform_id id;
};

// Every installed driver. Throws Unsupported where there is none.
std::vector<Platform> load_platforms();

}  // namespace mangekyo::opencl
