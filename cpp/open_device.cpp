#include "open_device.hpp"

#include <algorithm>
#include <cstring>

namespace mangekyo {
namespace {

constexpr uint64_t kMaxFramesInRun = 1 << 24;

}  // namespace

// Holds the device for the calling thread.
class OpenDevice::Call {
 public:
  explicit Call(OpenDevice& open) : lock_(open.mutex_), device_(open.device_.get()) {
    require(device_ != nullptr, "the device is closed");
    device_->enter();
  }
  ~Call() { device_->leave(); }

 private:
  std::lock_guard<std::mutex> lock_;
  Device* device_;
};

OpenDevice::OpenDevice(const Backend& backend, const OpenOptions& options)
    : device_(backend.open(options)), windowed_(options.window.has_value()) {
  Call call(*this);
  adapter = device_->adapter();
  adapter["backend"] = std::string(backend.name);
  adapter["index"] = int64_t{options.adapter};
  limits = device_->limits();
}

Handle OpenDevice::create_buffer(const BufferDesc& desc) {
  require(desc.size > 0 && desc.size % 4 == 0, "a buffer must be whole 4-byte words");
  Call call(*this);
  return registry_.add(device_->create_buffer(desc));
}

void OpenDevice::require_image(uint32_t width, uint32_t height) const {
  require(
      width && height && std::max(width, height) <= std::get<int64_t>(limits.at("max_image_size")),
      "an image is empty, or past the device's limit");
}

Handle OpenDevice::create_texture(const TextureDesc& desc, const float* rgba) {
  require_image(desc.width, desc.height);
  Call call(*this);
  return registry_.add(device_->create_texture(desc, rgba));
}

Handle OpenDevice::create_target(const TargetDesc& desc) {
  require_image(desc.width, desc.height);
  Call call(*this);
  return registry_.add(device_->create_target(desc));
}

Handle OpenDevice::create_pipeline(const PipelineDesc& desc) {
  require(desc.draws() == !desc.vertex.empty() && desc.draws() == !desc.fragment.empty(),
          "a pipeline is a compute stage, or a vertex and a fragment stage");
  require(desc.constant_bytes && desc.constant_bytes <= sizeof(Constants) &&
              desc.constant_bytes % 16 == 0,
          "a pipeline's constants must be 16 to 128 bytes, in steps of 16");
  Call call(*this);
  return registry_.add(device_->create_pipeline(desc));
}

Handle OpenDevice::create_loop(const PlanSpec& spec) {
  Call call(*this);
  PlanBuilder built(registry_, limits, spec);
  return registry_.add(
      std::make_shared<FrameLoop>(*device_, std::move(built.plan), std::move(built.used)));
}

void OpenDevice::release(Handle handle) {
  Call call(*this);
  registry_.remove(handle);
}

template <class Use>
void OpenDevice::mapped(Handle handle, uint64_t offset, uint64_t size, Use use) {
  Call call(*this);
  const auto buffer = registry_.get<Buffer>(handle);
  require(mappable(*buffer), "only pinned and pageable memory can be mapped");
  require_inside(*buffer, offset, size);
  use(buffer->map() + offset);
  buffer->unmap();
}

void OpenDevice::write(Handle buffer, uint64_t offset, const void* data, uint64_t size) {
  mapped(buffer, offset, size, [&](std::byte* bytes) { std::memcpy(bytes, data, size); });
}

void OpenDevice::read(Handle buffer, uint64_t offset, void* data, uint64_t size) {
  mapped(buffer, offset, size, [&](std::byte* bytes) { std::memcpy(data, bytes, size); });
}

uint64_t OpenDevice::address(Handle buffer) {
  Call call(*this);
  return registry_.get<Buffer>(buffer)->shared_address();
}

void OpenDevice::read_target(Handle handle, void* rgba, uint64_t size) {
  Call call(*this);
  const auto target = registry_.get<Target>(handle);
  require(size == uint64_t{4} * target->desc.width * target->desc.height,
          "the array differs in size from the target");
  target->read(static_cast<std::byte*>(rgba));
}

Timings OpenDevice::run(Handle handle, const RunOptions& options) {
  require(options.frames <= kMaxFramesInRun, "one run has at most 16,777,216 frames");
  require(windowed_ || !options.window_width, "the device was opened without a window");
  Call call(*this);
  const auto loop = registry_.get<FrameLoop>(handle);
  const uint32_t passes = loop->plan().max_passes;
  Timings timings{std::vector<CpuTimes>(options.frames),
                  std::vector<PassResult>(options.frames * passes), passes};
  const uint64_t frames = loop->run(options, control, timings.cpu.data(), timings.passes.data());
  if (frames < options.frames) control.stop = false;  // a stop ends one run
  timings.cpu.resize(frames);
  timings.passes.resize(frames * passes);
  return timings;
}

std::vector<std::string> OpenDevice::take_messages() {
  Call call(*this);
  return device_->take_messages();
}

void OpenDevice::close() {
  control.stop = true;
  std::lock_guard lock(mutex_);
  if (!device_) return;
  try {
    device_->enter();
  } catch (const DriverError&) {
    // A lost device still has handles to give back.
  }
  registry_.clear();
  device_->leave();
  device_.reset();
}

}  // namespace mangekyo
