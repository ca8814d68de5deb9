#include "device.hpp"

namespace mangekyo::metal {
namespace {

// Asking for a command buffer blocks while this many are unfinished. The default is 64, which the
// frames in flight of a plan with many submissions would reach.
constexpr UInt max_command_buffers = 1024;

}  // namespace

void finish(MTLCommandBuffer* commands) {
  commands->waitUntilCompleted();
  if (commands->status() != MTLCommandBufferStatus::Error) return;
  NSError* error = commands->error();
  const long code = error ? error->code() : 0;
  const std::string message =
      "a Metal command buffer failed with error " + std::to_string(code) + ": " + describe(error);
  if (code == static_cast<long>(MTLCommandBufferError::OutOfMemory)) throw TooLarge(message);
  throw DriverError(message);
}

MetalDevice::MetalDevice(Owned<MTLDevice> opened, const OpenOptions& options)
    : gpu(std::move(opened)),
      fence(checked(gpu->newFence(), "newFence")),
      clock(gpu.get()),
      index_(options.adapter),
      queue_(checked(gpu->newCommandQueue(max_command_buffers), "newCommandQueue")) {
  if (options.window) swapchain_ = std::make_unique<Swapchain>(*this, *options.window);
}

MetalDevice::~MetalDevice() = default;

Facts MetalDevice::adapter() {
  const Pool pool;
  return describe_adapter(gpu.get(), index_);
}

Facts MetalDevice::limits() {
  const Pool pool;
  return describe_limits(gpu.get());
}

void MetalDevice::present(Target& target, uint32_t width, uint32_t height) {
  if (!swapchain_) throw UsageError("this device was opened without a window");
  swapchain_->present(static_cast<MetalTarget&>(target), width, height);
}

Owned<MTLCommandBuffer> MetalDevice::new_commands() {
  return keep(queue_->commandBuffer(), "commandBuffer");
}

void MetalDevice::blit_now(const std::function<void(MTLBlitCommandEncoder*)>& record) {
  const auto commands = new_commands();
  const auto pass = create<MTLBlitPassDescriptor>();
  const auto blit = keep(commands->blitEncoder(pass.get()), "blitCommandEncoder");
  blit->waitForFence(fence.get());
  record(blit.get());
  blit->updateFence(fence.get());
  blit->endEncoding();
  commands->commit();
  finish(commands.get());
}

}  // namespace mangekyo::metal
