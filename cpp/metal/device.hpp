// The Metal backend's own types.
#pragma once

#include <functional>

#include "../device.hpp"
#include "api.hpp"
#include "clock.hpp"

namespace mangekyo::metal {

// A slot's index is its buffer or texture index. The constants take the last of the 31 buffer
// indices, here and in gpu/languages/msl.py.
constexpr UInt constants_index = 30;

constexpr MTLPixelFormat color_format = MTLPixelFormat::RGBA8Unorm;
constexpr MTLPixelFormat depth_format = MTLPixelFormat::Depth32Float;
constexpr MTLPixelFormat window_format = MTLPixelFormat::BGRA8Unorm;

Facts describe_adapter(MTLDevice* gpu, uint32_t index);
Facts describe_limits(MTLDevice* gpu);
MTLLanguageVersion language_version(MTLDevice* gpu);

// Waits for a committed command buffer, and throws if it failed.
void finish(MTLCommandBuffer* commands);

class Swapchain;

class MetalDevice final : public Device {
 public:
  MetalDevice(Owned<MTLDevice> gpu, const OpenOptions& options);
  ~MetalDevice() override;

  Facts adapter() override;
  Facts limits() override;
  std::unique_ptr<Buffer> create_buffer(const BufferDesc& desc) override;
  std::unique_ptr<Texture> create_texture(const TextureDesc& desc, const float* rgba) override;
  std::unique_ptr<Pipeline> create_pipeline(const PipelineDesc& desc) override;
  std::unique_ptr<Queue> create_queue(const Plan& plan) override;
  std::unique_ptr<Target> create_target(const TargetDesc& desc) override;
  void present(Target& target, uint32_t width, uint32_t height) override;

  // The rest need a Pool.
  Owned<MTLCommandBuffer> new_commands();
  Owned<MTLBuffer> new_buffer(const std::string& name, uint64_t size, MTLResourceOptions storage);
  Owned<MTLTexture> new_texture(const TextureDesc& desc, MTLPixelFormat format,
                                MTLTextureUsage usage);
  Owned<MTLFunction> compile(const std::string& source, const std::string& entry);
  // Without the depth attachment, if it draws to the window.
  Owned<MTLRenderPipelineState> new_render_state(const PipelineDesc& desc, bool to_window);
  // Runs copies after all earlier work, and waits for them.
  void blit_now(const std::function<void(MTLBlitCommandEncoder*)>& record);

  const Owned<MTLDevice> gpu;
  // Metal overlaps encoders that share no resource, which would put one pass's time into
  // another's. So each encoder waits for this fence when it starts, and updates it when it ends.
  const Owned<MTLFence> fence;
  GpuClock clock;

 private:
  const uint32_t index_;
  const Owned<MTLCommandQueue> queue_;
  std::unique_ptr<Swapchain> swapchain_;
};

struct MetalBuffer final : Buffer {
  using Buffer::Buffer;
  std::byte* map() override { return static_cast<std::byte*>(handle->contents()); }

  Owned<MTLBuffer> handle;
};

struct MetalTexture final : Texture {
  using Texture::Texture;

  Owned<MTLTexture> handle;
};

struct MetalPipeline final : Pipeline {
  using Pipeline::Pipeline;

  Owned<MTLComputePipelineState> compute;
  Owned<MTLRenderPipelineState> render;
  Owned<MTLDepthStencilState> depth;
};

struct MetalTarget final : Target {
  MetalTarget(MetalDevice& device, const TargetDesc& desc);
  void read(std::byte* rgba) override;

  MetalDevice& device;
  Owned<MTLTexture> color, depth;
};

// A CAMetalLayer in the window. AppKit requires that it is made on the main thread.
class Swapchain {
 public:
  Swapchain(MetalDevice& device, const Window& window);
  ~Swapchain();
  void present(MetalTarget& target, uint32_t width, uint32_t height);

 private:
  MetalDevice& device_;
  Owned<CAMetalLayer> layer_;
  Owned<MTLRenderPipelineState> scale_;
  Owned<MTLCommandBuffer> last_;
  uint32_t width_ = 0, height_ = 0;
};

}  // namespace mangekyo::metal
