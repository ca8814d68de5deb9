#include <pthread.h>

#include "device.hpp"
#include "library.hpp"

namespace mangekyo::metal {
namespace {

// A blit can neither scale nor reorder channels, so the picture is drawn onto the window.
constexpr char varyings[] = R"(
#include <metal_stdlib>
using namespace metal;
struct Corner {
  float4 position [[position]];
  float2 at [[user(at)]];
};
)";

constexpr char scale_vertex[] = R"(
vertex Corner scale(uint index [[vertex_id]]) {
  const float2 at = float2(index & 1, index >> 1);
  return {float4(at.x * 2.0f - 1.0f, 1.0f - at.y * 2.0f, 0.0f, 1.0f), at};
}
)";

constexpr char scale_fragment[] = R"(
fragment float4 scale(Corner corner [[stage_in]], texture2d<float> picture [[texture(0)]]) {
  constexpr sampler smooth(filter::linear);
  return float4(picture.sample(smooth, corner.at).rgb, 1.0f);
}
)";

}  // namespace

Swapchain::Swapchain(MetalDevice& device, const Window& window) : device_(device) {
  if (!pthread_main_np()) throw UsageError("macOS opens windows only on the main thread");
  Library({"/System/Library/Frameworks/QuartzCore.framework/QuartzCore"});

  PipelineDesc desc;
  desc.name = desc.entry = "scale";
  desc.vertex = std::string(varyings) + scale_vertex;
  desc.fragment = std::string(varyings) + scale_fragment;
  scale_ = device.new_render_state(desc, /*to_window=*/true);

  auto* native = static_cast<NSWindow*>(window.native);
  layer_ = create<CAMetalLayer>();
  layer_->setDevice(device.gpu.get());
  layer_->setPixelFormat(window_format);
  layer_->setDisplaySyncEnabled(window.vsync);
  layer_->setContentsScale(native->backingScaleFactor());
  // In this order, the view hosts the layer and leaves its contents alone.
  native->contentView()->setLayer(layer_.get());
  native->contentView()->setWantsLayer(true);
}

Swapchain::~Swapchain() {
  const Pool pool;
  if (last_) last_->waitUntilCompleted();
}

void Swapchain::present(MetalTarget& target, uint32_t width, uint32_t height) {
  const Pool pool;  // the layer has three drawables, so each must be let go of at once
  if (last_ && last_->status() == MTLCommandBufferStatus::Error) finish(last_.get());
  if (width != width_ || height != height_) {
    layer_->setDrawableSize(CGSize{static_cast<double>(width), static_cast<double>(height)});
    width_ = width;
    height_ = height;
  }
  CAMetalDrawable* drawable = layer_->nextDrawable();
  if (!drawable) return;  // none came within a second, as when the display is asleep

  const auto pass = create<MTLRenderPassDescriptor>();
  auto* color = pass->colorAttachments()->at(0);
  color->setTexture(drawable->texture());
  color->setLoadAction(MTLLoadAction::DontCare);
  color->setStoreAction(MTLStoreAction::Store);

  auto commands = device_.new_commands();
  const auto encoder = keep(commands->renderEncoder(pass.get()), "renderCommandEncoder");
  encoder->waitForFence(device_.fence.get(), MTLRenderStages::Vertex);
  encoder->setRenderPipelineState(scale_.get());
  encoder->setFragmentTexture(target.color.get(), 0);
  encoder->drawPrimitives(MTLPrimitiveType::TriangleStrip, 0, 4, 1);
  encoder->updateFence(device_.fence.get(), MTLRenderStages::Fragment);
  encoder->endEncoding();
  commands->presentDrawable(drawable);
  commands->commit();
  last_ = std::move(commands);
}

}  // namespace mangekyo::metal
