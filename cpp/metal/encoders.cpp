#include "encoders.hpp"

namespace mangekyo::metal {
namespace {

MTLBuffer* handle(Buffer* buffer) { return static_cast<MetalBuffer*>(buffer)->handle.get(); }
MTLTexture* handle(Texture* texture) { return static_cast<MetalTexture*>(texture)->handle.get(); }
MTLSize size_of(const std::array<uint32_t, 3>& size) { return {size[0], size[1], size[2]}; }

template <class T>
Open<T> opened(T* encoder, const char* call) {
  return Open<T>(keep(encoder, call).release());
}

// For GPUs that read their clock by a command. `which` is 0 or 1.
template <class T>
void stamp(T* encoder, const PassSite& site, UInt which) {
  if (site.sampling != Sampling::commands) return;
  encoder->sampleCountersInBuffer(site.timestamps, site.first_timestamp + which, /*barrier=*/true);
}

}  // namespace

void EndEncoding::operator()(MTLCommandEncoder* encoder) const {
  const Pool pool;
  encoder->endEncoding();
  encoder->release();
}

void ComputeEncoder::begin(const PassSite& site) {
  site_ = site;
  started_ = false;
}

void ComputeEncoder::end() {
  stop(compute_);
  stop(blit_);
}

template <class Descriptor>
Owned<Descriptor> ComputeEncoder::describe_encoder() {
  auto descriptor = create<Descriptor>();
  if (site_.sampling == Sampling::stages) {
    auto* samples = descriptor->sampleBufferAttachments()->at(0);
    samples->setSampleBuffer(site_.timestamps);
    samples->setStartOfEncoderSampleIndex(started_ ? MTLCounterDontSample : site_.first_timestamp);
    samples->setEndOfEncoderSampleIndex(site_.first_timestamp + 1);
  }
  return descriptor;
}

template <class T>
Open<T> ComputeEncoder::start(T* encoder, const char* call) {
  auto open = opened(encoder, call);
  encoder->setLabel(site_.label);
  encoder->waitForFence(device_.fence.get());
  if (!started_) stamp(encoder, site_, 0);
  started_ = true;
  return open;
}

template <class T>
void ComputeEncoder::stop(Open<T>& encoder) {
  if (!encoder) return;
  const Pool pool;
  stamp(encoder.get(), site_, 1);
  encoder->updateFence(device_.fence.get());
  encoder.reset();
}

void ComputeEncoder::dispatch(const Dispatch& command, const Constants& constants) {
  const Pool pool;
  if (!compute_) {
    stop(blit_);
    const auto descriptor = describe_encoder<MTLComputePassDescriptor>();
    // The default would put a barrier after every dispatch.
    descriptor->setDispatchType(MTLDispatchType::Concurrent);
    compute_ = start(site_.commands->computeEncoder(descriptor.get()), "computeCommandEncoder");
    bound_ = no_program;
  }

  const Program& program = plan_.programs[command.program];
  const auto& pipeline = static_cast<const MetalPipeline&>(*program.pipeline);
  if (bound_ != command.program) {
    bound_ = command.program;
    compute_->setComputePipelineState(pipeline.compute.get());
    for (UInt slot = 0; slot < program.bindings.size(); ++slot) {
      const Binding& binding = program.bindings[slot];
      if (binding.texture) {
        compute_->setTexture(handle(binding.texture), slot);
      } else {
        compute_->setBuffer(handle(binding.buffer), binding.offset, slot);
      }
    }
  }
  if (const UInt bytes = pipeline.desc.constant_bytes) {
    compute_->setBytes(&constants, bytes, constants_index);
  }
  compute_->dispatchThreadgroups(size_of(command.groups), size_of(pipeline.desc.group));
}

void ComputeEncoder::copy(const Copy& command) {
  const Pool pool;
  if (!blit_) {
    stop(compute_);
    const auto descriptor = describe_encoder<MTLBlitPassDescriptor>();
    blit_ = start(site_.commands->blitEncoder(descriptor.get()), "blitCommandEncoder");
  }
  blit_->copyBuffer(handle(command.source), command.source_offset, handle(command.destination),
                    command.destination_offset, command.size);
}

void ComputeEncoder::barrier() {
  const Pool pool;
  if (compute_) compute_->memoryBarrierWithScope(MTLBarrierScope::Buffers);
  stop(blit_);  // it has no barriers, but the next encoder waits for the fence
}

void DrawEncoder::begin(MTLRenderCommandEncoder* encoder) {
  encoder_ = opened(encoder, "renderCommandEncoder");
  bound_ = no_program;
  // An encoder starts with the whole target as its viewport and scissor, and culls nothing.
  first_row_ = 0;
  rows_ = plan_.target->desc.height;
}

void DrawEncoder::bind(const Program& program) {
  const auto& pipeline = static_cast<const MetalPipeline&>(*program.pipeline);
  encoder_->setRenderPipelineState(pipeline.render.get());
  encoder_->setDepthStencilState(pipeline.depth.get());
  for (UInt slot = 0; slot < program.bindings.size(); ++slot) {
    const Binding& binding = program.bindings[slot];
    if (binding.texture) {
      encoder_->setVertexTexture(handle(binding.texture), slot);
      encoder_->setFragmentTexture(handle(binding.texture), slot);
    } else {
      encoder_->setVertexBuffer(handle(binding.buffer), binding.offset, slot);
      encoder_->setFragmentBuffer(handle(binding.buffer), binding.offset, slot);
    }
  }
}

void DrawEncoder::draw(const Draw& command, const Constants& constants) {
  const Pool pool;
  const Program& program = plan_.programs[command.program];
  const PipelineDesc& desc = program.pipeline->desc;
  if (bound_ != command.program) {
    bound_ = command.program;
    bind(program);
  }
  if (first_row_ != command.first_row || rows_ != command.rows) {
    first_row_ = command.first_row;
    rows_ = command.rows;
    encoder_->setScissorRect(MTLScissorRect{0, first_row_, plan_.target->desc.width, rows_});
  }
  if (desc.constant_bytes) {
    encoder_->setVertexBytes(&constants, desc.constant_bytes, constants_index);
    encoder_->setFragmentBytes(&constants, desc.constant_bytes, constants_index);
  }
  const bool points = desc.topology == Topology::points;
  encoder_->drawPrimitives(points ? MTLPrimitiveType::Point : MTLPrimitiveType::TriangleStrip, 0,
                           command.vertices, command.instances);
}

RenderPass::RenderPass(MetalDevice& device, const Plan& plan, uint32_t max_parts)
    : device_(device), plan_(plan) {
  for (uint32_t i = 0; i < max_parts; ++i) parts_.emplace_back(plan);
}

Owned<MTLRenderPassDescriptor> RenderPass::describe_pass(const Pass& pass) {
  const auto& target = static_cast<const MetalTarget&>(*plan_.target);
  auto descriptor = create<MTLRenderPassDescriptor>();
  auto* color = descriptor->colorAttachments()->at(0);
  auto* depth = descriptor->depthAttachment();
  const auto attach = [&](MTLRenderPassAttachmentDescriptor* attachment, MTLTexture* texture) {
    attachment->setTexture(texture);
    attachment->setLoadAction(pass.clear ? MTLLoadAction::Clear : MTLLoadAction::Load);
    attachment->setStoreAction(MTLStoreAction::Store);
  };
  attach(color, target.color.get());
  attach(depth, target.depth.get());
  if (pass.clear) {
    const auto [red, green, blue, alpha] = *pass.clear;
    color->setClearColor(MTLClearColor{red, green, blue, alpha});
    depth->setClearDepth(1.0);
  }

  if (site_.counts) descriptor->setVisibilityResultBuffer(site_.counts);
  if (site_.sampling == Sampling::stages) {
    auto* samples = descriptor->sampleBufferAttachments()->at(0);
    samples->setSampleBuffer(site_.timestamps);
    samples->setStartOfVertexSampleIndex(site_.first_timestamp);
    samples->setEndOfVertexSampleIndex(MTLCounterDontSample);
    samples->setStartOfFragmentSampleIndex(MTLCounterDontSample);
    samples->setEndOfFragmentSampleIndex(site_.first_timestamp + 1);
  }
  return descriptor;
}

void RenderPass::begin(const Pass& pass, const PassSite& site) {
  site_ = site;
  const auto descriptor = describe_pass(pass);
  if (pass.threads > 1) {
    parallel_ = opened(site.commands->parallelRenderEncoder(descriptor.get()),
                       "parallelRenderCommandEncoder");
    parallel_->setLabel(site.label);
  }
  // Parts run in the order in which they were made, so they are all made on this thread.
  for (uint32_t i = 0; i < pass.threads; ++i) {
    parts_[i].begin(parallel_ ? parallel_->renderCommandEncoder()
                              : site.commands->renderEncoder(descriptor.get()));
    MTLRenderCommandEncoder* encoder = parts_[i].native();
    encoder->setLabel(site.label);
    encoder->waitForFence(device_.fence.get(), MTLRenderStages::Vertex);
    if (site.counts) {
      encoder->setVisibilityResultMode(MTLVisibilityResultMode::Counting,
                                       (site.first_count + i) * sizeof(uint64_t));
    }
  }
  stamp(parts_[0].native(), site, 0);
}

void RenderPass::end(const Pass& pass) {
  MTLRenderCommandEncoder* last = parts_[pass.threads - 1].native();
  stamp(last, site_, 1);
  last->updateFence(device_.fence.get(), MTLRenderStages::Fragment);
  for (DrawEncoder& part : parts_) part.end();
  parallel_.reset();
}

}  // namespace mangekyo::metal
