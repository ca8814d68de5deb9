#include "api.hpp"

#include <cstdlib>

namespace mangekyo::cuda {

Api::Api() {
  const CUresult result = init.unchecked(0);
  if (result == CUDA_ERROR_NO_DEVICE) {
    throw Unsupported(std::getenv("CUDA_VISIBLE_DEVICES")
                          ? "CUDA_VISIBLE_DEVICES leaves no GPU visible"
                          : "NVIDIA's driver finds no GPU");
  }
  if (result != CUDA_SUCCESS) {
    throw Unsupported("NVIDIA's driver does not start: cuInit gave " + error_name(result));
  }
}

std::string Api::error_name(CUresult result) const {
  const char* name = nullptr;
  getErrorName.unchecked(result, &name);
  return std::string(name ? name : "an unknown error") + " (" + std::to_string(result) + ")";
}

void Api::fail(const char* symbol, CUresult result) const {
  const std::string message = std::string(symbol) + " failed: " + error_name(result);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw TooLarge(message);
  throw DriverError(message);
}

int Api::attribute(CUdevice device, CUdevice_attribute which) const {
  int value = 0;
  deviceGetAttribute(&value, which, device);
  return value;
}

}  // namespace mangekyo::cuda
