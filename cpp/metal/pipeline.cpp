#include "device.hpp"

namespace mangekyo::metal {
namespace {

Owned<MTLComputePipelineState> new_compute_state(MetalDevice& device, const PipelineDesc& desc) {
  const UInt threads = UInt{desc.group[0]} * desc.group[1] * desc.group[2];
  const auto descriptor = create<MTLComputePipelineDescriptor>();
  descriptor->setLabel(ns_string(desc.name));
  descriptor->setComputeFunction(device.compile(desc.compute, desc.entry).get());
  // The compiler then budgets its registers for this group, as it does in the other APIs. It
  // budgets for whole SIMD groups, of which the widest has 64 threads.
  descriptor->setMaxTotalThreadsPerThreadgroup((threads + 63) / 64 * 64);

  NSError* error = nullptr;
  auto state = device.gpu->newComputePipelineState(descriptor.get(), MTLPipelineOption::None,
                                                   nullptr, &error);
  if (!state) throw CompileError(describe(error));
  if (const UInt most = state->maxTotalThreadsPerThreadgroup(); most < threads) {
    throw Unsupported(desc.name + " has groups of " + std::to_string(threads) +
                      " threads, and this GPU can run it with " + std::to_string(most));
  }
  return state;
}

Owned<MTLDepthStencilState> new_depth_state(MTLDevice* gpu, bool test) {
  const auto descriptor = create<MTLDepthStencilDescriptor>();
  descriptor->setDepthCompareFunction(test ? MTLCompareFunction::Less : MTLCompareFunction::Always);
  descriptor->setDepthWriteEnabled(test);
  return checked(gpu->newDepthStencilState(descriptor.get()), "newDepthStencilState");
}

}  // namespace

// Metal keeps its own cache of compiled source on disk.
Owned<MTLFunction> MetalDevice::compile(const std::string& source, const std::string& entry) {
  const auto options = create<MTLCompileOptions>();
  options->setLanguageVersion(language_version(gpu.get()));
  // Fast maths may regroup a sum, and so skip operations that a score counts.
  options->setFastMathEnabled(false);

  NSError* error = nullptr;  // warnings set it too, so only nil means failure
  const auto library = gpu->newLibrary(ns_string(source), options.get(), &error);
  if (!library) throw CompileError(describe(error));
  auto function = library->newFunctionWithName(ns_string(entry));
  if (!function) throw CompileError("the source has no entry point named " + entry);
  return function;
}

Owned<MTLRenderPipelineState> MetalDevice::new_render_state(const PipelineDesc& desc,
                                                            bool to_window) {
  const auto descriptor = create<MTLRenderPipelineDescriptor>();
  descriptor->setLabel(ns_string(desc.name));
  descriptor->setVertexFunction(compile(desc.vertex, desc.entry).get());
  descriptor->setFragmentFunction(compile(desc.fragment, desc.entry).get());
  if (!to_window) descriptor->setDepthAttachmentPixelFormat(depth_format);

  auto* color = descriptor->colorAttachments()->at(0);
  color->setPixelFormat(to_window ? window_format : color_format);
  if (desc.additive) {
    // The defaults are an addition, and a source factor of one.
    color->setBlendingEnabled(true);
    color->setDestinationRGBBlendFactor(MTLBlendFactor::One);
    color->setDestinationAlphaBlendFactor(MTLBlendFactor::One);
  }

  NSError* error = nullptr;
  auto state = gpu->newRenderPipelineState(descriptor.get(), &error);
  if (!state) throw CompileError(describe(error));
  return state;
}

std::unique_ptr<Pipeline> MetalDevice::create_pipeline(const PipelineDesc& desc) {
  if (desc.slots.size() > constants_index) {
    throw Unsupported("Metal binds at most " + std::to_string(constants_index) +
                      " buffers and textures");
  }
  const Pool pool;
  auto pipeline = std::make_unique<MetalPipeline>(desc);
  if (desc.draws()) {
    pipeline->render = new_render_state(desc, /*to_window=*/false);
    pipeline->depth = new_depth_state(gpu.get(), desc.depth_test);
  } else {
    pipeline->compute = new_compute_state(*this, desc);
  }
  return pipeline;
}

}  // namespace mangekyo::metal
