#include "device.hpp"

namespace mangekyo::cuda {
namespace {

// `image` is a cubin, or PTX for the driver to compile.
CUmodule load(const Api& cu, const std::string& image) {
  std::string log(8192, '\0');
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule module = nullptr;
  const CUresult result = cu.moduleLoadDataEx.unchecked(&module, image.c_str(), 2, options, values);
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw Unsupported("NVRTC is newer than NVIDIA's driver: update the driver");
  }
  if (result != CUDA_SUCCESS && log[0]) throw CompileError(log.c_str());
  cu.moduleLoadDataEx.check(result);
  return module;
}

}  // namespace

Pipeline::Pipeline(const Api& cu, const PipelineDesc& desc) : mangekyo::Pipeline(desc) {
  const CUmodule module = load(cu, desc.compute);
  cleanup_.add([module, &cu] { cu.moduleUnload.unchecked(module); });

  const CUresult found = cu.moduleGetFunction.unchecked(&function, module, desc.entry.c_str());
  if (found == CUDA_ERROR_NOT_FOUND) {
    throw CompileError(desc.name + " has no extern \"C\" kernel named " + desc.entry);
  }
  cu.moduleGetFunction.check(found);

  int most = 0;
  cu.funcGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  if (desc.group[0] * desc.group[1] * desc.group[2] > static_cast<uint32_t>(most)) {
    throw Unsupported(desc.name + " runs in groups of at most " + std::to_string(most) +
                      " threads on this GPU");
  }
}

std::unique_ptr<mangekyo::Pipeline> Device::create_pipeline(const PipelineDesc& desc) {
  if (desc.draws()) throw Unsupported("CUDA cannot draw");
  return std::make_unique<Pipeline>(cu, desc);
}

}  // namespace mangekyo::cuda
