#include "device.hpp"

namespace mangekyo::opencl {

Pipeline::Pipeline(const Device& device, const PipelineDesc& desc) : mangekyo::Pipeline(desc) {
  const Api& cl = device.cl;
  const char* source = desc.compute.c_str();
  program = cl.createProgramWithSource(device.context, 1, &source, nullptr);
  cleanup_.add([this, &cl] { cl.releaseProgram.unchecked(program); });

  cl_int result =
      cl.buildProgram.unchecked(program, 1, &device.gpu.id, desc.options.c_str(), nullptr, nullptr);
  if (result == CL_BUILD_PROGRAM_FAILURE) {
    throw CompileError(text(cl.getProgramBuildInfo, program, device.gpu.id, CL_PROGRAM_BUILD_LOG));
  }
  if (result == CL_INVALID_BUILD_OPTIONS) {
    throw CompileError("the OpenCL compiler refuses the options " + desc.options);
  }
  check(cl.buildProgram.symbol, result);

  // Each queue makes its own kernel objects, since they hold their arguments.
  const cl_kernel kernel = cl.createKernel.unchecked(program, desc.entry.c_str(), &result);
  if (result == CL_INVALID_KERNEL_NAME) {
    throw CompileError(desc.name + " has no kernel named " + desc.entry);
  }
  check(cl.createKernel.symbol, result);
  cl.releaseKernel(kernel);
}

std::unique_ptr<mangekyo::Pipeline> Device::create_pipeline(const PipelineDesc& desc) {
  if (desc.draws()) throw Unsupported("OpenCL cannot draw");
  return std::make_unique<Pipeline>(*this, desc);
}

}  // namespace mangekyo::opencl
