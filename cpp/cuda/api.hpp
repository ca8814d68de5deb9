// The part of CUDA's driver API that the backend uses. Types and constants keep their names from
// cuda.h, and tests/gpu/test_declarations.py checks each against that header.
#pragma once

#include <cstddef>

#include "library.hpp"

namespace mangekyo::cuda {

using CUresult = int;
using CUdevice = int;
using CUdevice_attribute = int;
using CUfunction_attribute = int;
using CUjit_option = int;
using CUarray_format = int;
using CUmemorytype = int;
using CUdeviceptr = unsigned long long;
using CUtexObject = unsigned long long;
using CUcontext = struct Context*;
using CUstream = struct Stream*;
using CUevent = struct Event*;
using CUmodule = struct Module*;
using CUfunction = struct Function*;
using CUarray = struct Array*;
struct CUDA_RESOURCE_VIEW_DESC;

constexpr int CUDA_SUCCESS = 0;
constexpr int CUDA_ERROR_OUT_OF_MEMORY = 2;
constexpr int CUDA_ERROR_NO_DEVICE = 100;
constexpr int CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222;
constexpr int CUDA_ERROR_NOT_FOUND = 500;
constexpr int CUDA_ERROR_NOT_READY = 600;

constexpr int CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1;
constexpr int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5;
constexpr int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6;
constexpr int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7;
constexpr int CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8;
constexpr int CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10;
constexpr int CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13;
constexpr int CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16;
constexpr int CU_DEVICE_ATTRIBUTE_INTEGRATED = 18;
constexpr int CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19;
constexpr int CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT = 23;
constexpr int CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33;
constexpr int CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34;
constexpr int CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36;
constexpr int CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37;
constexpr int CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50;
constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;

constexpr int CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0;
constexpr int CU_JIT_ERROR_LOG_BUFFER = 5;
constexpr int CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6;
constexpr int CU_STREAM_NON_BLOCKING = 1;
constexpr int CU_EVENT_DEFAULT = 0;
constexpr int CU_EVENT_DISABLE_TIMING = 2;
constexpr int CU_MEMHOSTALLOC_DEVICEMAP = 2;
constexpr int CU_AD_FORMAT_FLOAT = 0x20;
constexpr int CU_MEMORYTYPE_HOST = 1;
constexpr int CU_MEMORYTYPE_ARRAY = 3;
constexpr int CU_RESOURCE_TYPE_ARRAY = 0;
constexpr int CU_TR_ADDRESS_MODE_CLAMP = 1;
constexpr int CU_TR_FILTER_MODE_POINT = 0;
constexpr int CU_TRSF_NORMALIZED_COORDINATES = 2;

struct CUuuid {
  char bytes[16];
};

struct CUDA_ARRAY_DESCRIPTOR {
  size_t Width;
  size_t Height;
  CUarray_format Format;
  unsigned NumChannels;
};

struct CUDA_MEMCPY2D {
  size_t srcXInBytes;
  size_t srcY;
  CUmemorytype srcMemoryType;
  const void* srcHost;
  CUdeviceptr srcDevice;
  CUarray srcArray;
  size_t srcPitch;
  size_t dstXInBytes;
  size_t dstY;
  CUmemorytype dstMemoryType;
  void* dstHost;
  CUdeviceptr dstDevice;
  CUarray dstArray;
  size_t dstPitch;
  size_t WidthInBytes;
  size_t Height;
};

struct CUDA_RESOURCE_DESC {
  int resType;
  CUarray res[16];  // a union, which for an array starts with its handle
  unsigned flags;
};

struct CUDA_TEXTURE_DESC {
  int addressMode[3];
  int filterMode;
  unsigned flags;
  unsigned maxAnisotropy;
  int mipmapFilterMode;
  float mipmapLevelBias;
  float minMipmapLevelClamp;
  float maxMipmapLevelClamp;
  float borderColor[4];
  int reserved[12];
};

// The loaded and initialised driver. Throws Unsupported where there is none, or it has no GPU.
class Api {
  const Library library_{"libcuda.so.1", "nvcuda.dll"};

  // An entry point. Calling it throws unless it succeeds.
  template <class... Arguments>
  struct Call {
    Call(const Api& api, const char* symbol) : api(api), symbol(symbol) {
      api.library_.require(unchecked, symbol);
    }
    void operator()(Arguments... arguments) const { check(unchecked(arguments...)); }
    void check(CUresult result) const {
      if (result != CUDA_SUCCESS) api.fail(symbol, result);
    }

    const Api& api;
    const char* symbol;
    CUresult (*unchecked)(Arguments...);
  };

  [[noreturn]] void fail(const char* symbol, CUresult result) const;

 public:
  Api();
  Api(const Api&) = delete;
  Api& operator=(const Api&) = delete;

  std::string error_name(CUresult result) const;
  int attribute(CUdevice device, CUdevice_attribute which) const;

  Call<unsigned> init{*this, "cuInit"};
  Call<CUresult, const char**> getErrorName{*this, "cuGetErrorName"};
  Call<int*> driverGetVersion{*this, "cuDriverGetVersion"};

  Call<int*> deviceGetCount{*this, "cuDeviceGetCount"};
  Call<CUdevice*, int> deviceGet{*this, "cuDeviceGet"};
  Call<char*, int, CUdevice> deviceGetName{*this, "cuDeviceGetName"};
  Call<CUuuid*, CUdevice> deviceGetUuid{*this, "cuDeviceGetUuid_v2"};
  Call<size_t*, CUdevice> deviceTotalMem{*this, "cuDeviceTotalMem_v2"};
  Call<int*, CUdevice_attribute, CUdevice> deviceGetAttribute{*this, "cuDeviceGetAttribute"};
#ifdef _WIN32
  Call<char*, unsigned*, CUdevice> deviceGetLuid{*this, "cuDeviceGetLuid"};
#endif

  Call<CUcontext*, CUdevice> primaryCtxRetain{*this, "cuDevicePrimaryCtxRetain"};
  Call<CUdevice> primaryCtxRelease{*this, "cuDevicePrimaryCtxRelease_v2"};
  Call<CUcontext> ctxPushCurrent{*this, "cuCtxPushCurrent_v2"};
  Call<CUcontext*> ctxPopCurrent{*this, "cuCtxPopCurrent_v2"};

  Call<size_t*, size_t*> memGetInfo{*this, "cuMemGetInfo_v2"};
  Call<CUdeviceptr*, size_t> memAlloc{*this, "cuMemAlloc_v2"};
  Call<CUdeviceptr> memFree{*this, "cuMemFree_v2"};
  Call<void**, size_t, unsigned> memHostAlloc{*this, "cuMemHostAlloc"};
  Call<void*> memFreeHost{*this, "cuMemFreeHost"};
  Call<CUdeviceptr*, void*, unsigned> memHostGetDevicePointer{*this,
                                                              "cuMemHostGetDevicePointer_v2"};
  Call<CUdeviceptr, CUdeviceptr, size_t, CUstream> memcpyAsync{*this, "cuMemcpyAsync"};
  Call<const CUDA_MEMCPY2D*, CUstream> memcpy2DAsync{*this, "cuMemcpy2DAsync_v2"};

  Call<CUarray*, const CUDA_ARRAY_DESCRIPTOR*> arrayCreate{*this, "cuArrayCreate_v2"};
  Call<CUarray> arrayDestroy{*this, "cuArrayDestroy"};
  Call<CUtexObject*, const CUDA_RESOURCE_DESC*, const CUDA_TEXTURE_DESC*,
       const CUDA_RESOURCE_VIEW_DESC*>
      texObjectCreate{*this, "cuTexObjectCreate"};
  Call<CUtexObject> texObjectDestroy{*this, "cuTexObjectDestroy"};

  Call<CUmodule*, const void*, unsigned, CUjit_option*, void**> moduleLoadDataEx{
      *this, "cuModuleLoadDataEx"};
  Call<CUmodule> moduleUnload{*this, "cuModuleUnload"};
  Call<CUfunction*, CUmodule, const char*> moduleGetFunction{*this, "cuModuleGetFunction"};
  Call<int*, CUfunction_attribute, CUfunction> funcGetAttribute{*this, "cuFuncGetAttribute"};
  Call<CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream,
       void**, void**>
      launchKernel{*this, "cuLaunchKernel"};

  Call<CUstream*, unsigned> streamCreate{*this, "cuStreamCreate"};
  Call<CUstream> streamDestroy{*this, "cuStreamDestroy_v2"};
  Call<CUstream> streamSynchronize{*this, "cuStreamSynchronize"};
  Call<CUstream, CUevent, unsigned> streamWaitEvent{*this, "cuStreamWaitEvent"};

  Call<CUevent*, unsigned> eventCreate{*this, "cuEventCreate"};
  Call<CUevent> eventDestroy{*this, "cuEventDestroy_v2"};
  Call<CUevent, CUstream> eventRecord{*this, "cuEventRecord"};
  Call<CUevent> eventQuery{*this, "cuEventQuery"};
  Call<CUevent> eventSynchronize{*this, "cuEventSynchronize"};
  Call<float*, CUevent, CUevent> eventElapsedTime{*this, "cuEventElapsedTime"};
};

}  // namespace mangekyo::cuda
