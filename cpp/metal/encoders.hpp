// Records one pass at a time. Apple's GPUs read their clock only where an encoder starts and ends,
// so no encoder outlives its pass.
#pragma once

#include "device.hpp"

namespace mangekyo::metal {

// Where the pass that is being recorded goes.
struct PassSite {
  MTLCommandBuffer* commands;
  NSString* label;
  Sampling sampling;
  MTLCounterSampleBuffer* timestamps;
  UInt first_timestamp;  // the second follows it
  MTLBuffer* counts;     // null unless the pass counts samples
  UInt first_count;      // each part has one
};

// Metal ends the process if an encoder is released unended, as after an exception it would be.
struct EndEncoding {
  void operator()(MTLCommandEncoder* encoder) const;
};
template <class T>
using Open = std::unique_ptr<T, EndEncoding>;

constexpr uint32_t no_program = UINT32_MAX;

// Dispatches share one encoder. Copies need another kind, so a pass that has both becomes a chain
// of encoders: the first takes the first timestamp, and each overwrites the second.
class ComputeEncoder final : public Encoder {
 public:
  ComputeEncoder(MetalDevice& device, const Plan& plan) : device_(device), plan_(plan) {}
  void begin(const PassSite& site);
  void end();

  void dispatch(const Dispatch& command, const Constants& constants) override;
  void draw(const Draw&, const Constants&) override {
    throw UsageError("a draw in a compute pass");
  }
  void copy(const Copy& command) override;
  void barrier() override;

 private:
  template <class Descriptor>
  Owned<Descriptor> describe_encoder();
  template <class T>
  Open<T> start(T* encoder, const char* call);
  template <class T>
  void stop(Open<T>& encoder);

  MetalDevice& device_;
  const Plan& plan_;
  PassSite site_{};
  bool started_ = false;
  uint32_t bound_ = no_program;
  Open<MTLComputeCommandEncoder> compute_;
  Open<MTLBlitCommandEncoder> blit_;
};

// The draws of a render pass, or of one of its parts.
class DrawEncoder final : public Encoder {
 public:
  explicit DrawEncoder(const Plan& plan) : plan_(plan) {}
  void begin(MTLRenderCommandEncoder* encoder);
  void end() { encoder_.reset(); }
  MTLRenderCommandEncoder* native() { return encoder_.get(); }

  void dispatch(const Dispatch&, const Constants&) override {
    throw UsageError("a dispatch in a render pass");
  }
  void draw(const Draw& command, const Constants& constants) override;
  void copy(const Copy&) override { throw UsageError("a copy in a render pass"); }
  void barrier() override { throw UsageError("a barrier in a render pass"); }

 private:
  void bind(const Program& program);

  const Plan& plan_;
  Open<MTLRenderCommandEncoder> encoder_;
  uint32_t bound_ = no_program, first_row_ = 0, rows_ = 0;
};

class RenderPass {
 public:
  RenderPass(MetalDevice& device, const Plan& plan, uint32_t max_parts);
  void begin(const Pass& pass, const PassSite& site);
  DrawEncoder& part(uint32_t index) { return parts_[index]; }
  void end(const Pass& pass);

 private:
  Owned<MTLRenderPassDescriptor> describe_pass(const Pass& pass);

  MetalDevice& device_;
  const Plan& plan_;
  PassSite site_{};
  Open<MTLParallelRenderCommandEncoder> parallel_;  // declared first, since its parts end before it
  std::vector<DrawEncoder> parts_;
};

}  // namespace mangekyo::metal
