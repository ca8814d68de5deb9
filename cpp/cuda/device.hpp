// The CUDA backend's objects.
#pragma once

#include "../device.hpp"
#include "api.hpp"
#include "lanes.hpp"
#include "support.hpp"

namespace mangekyo::cuda {

Facts describe(const Api& cu, CUdevice device);

class Device final : public mangekyo::Device {
 public:
  explicit Device(const OpenOptions& options);
  ~Device() override;

  void enter() override { cu.ctxPushCurrent(context_); }
  void leave() noexcept override { cu.ctxPopCurrent.unchecked(nullptr); }
  Facts adapter() override { return describe(cu, device_); }
  Facts limits() override;

  std::unique_ptr<mangekyo::Buffer> create_buffer(const BufferDesc& desc) override;
  std::unique_ptr<mangekyo::Texture> create_texture(const TextureDesc& desc,
                                                    const float* rgba) override;
  std::unique_ptr<mangekyo::Pipeline> create_pipeline(const PipelineDesc& desc) override;
  std::unique_ptr<mangekyo::Queue> create_queue(const Plan& plan) override;

  const Api cu;
  // The default stream, so that a vendor's library in this process queues behind our work.
  const CUstream stream = nullptr;

 private:
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

class Buffer final : public mangekyo::Buffer {
 public:
  Buffer(const Api& cu, const BufferDesc& desc);
  std::byte* map() override { return host_; }
  uint64_t shared_address() const override { return address; }

  // Addresses are unified, so this also names system memory to a copy.
  CUdeviceptr address = 0;

 private:
  std::byte* host_ = nullptr;
  std::vector<std::byte> pageable_;
  Cleanup cleanup_;
};

class Texture final : public mangekyo::Texture {
 public:
  Texture(const Device& device, const TextureDesc& desc, const float* rgba);

  CUtexObject object = 0;

 private:
  Cleanup cleanup_;
};

class Pipeline final : public mangekyo::Pipeline {
 public:
  Pipeline(const Api& cu, const PipelineDesc& desc);

  CUfunction function = nullptr;

 private:
  Cleanup cleanup_;
};

}  // namespace mangekyo::cuda
