// The OpenCL backend's objects.
#pragma once

#include <mutex>

#include "../device.hpp"
#include "api.hpp"
#include "lanes.hpp"
#include "support.hpp"

namespace mangekyo::opencl {

// One device of one platform.
struct Adapter {
  Adapter(Platform platform, cl_device_id id);

  template <class Value>
  int64_t number(cl_uint which) const {
    return static_cast<int64_t>(value<Value>(platform.cl->getDeviceInfo, id, which));
  }
  std::string string(cl_uint which) const { return text(platform.cl->getDeviceInfo, id, which); }
  bool has(const char* extension) const;
  // NVIDIA's compute capability, such as 90, and 0 on other devices.
  int64_t capability() const;
  Facts describe() const;

  Platform platform;
  cl_device_id id;
  std::vector<std::string> extensions;
};

class Device final : public mangekyo::Device {
 public:
  Device(Adapter adapter, bool debug);

  Facts adapter() override { return gpu.describe(); }
  Facts limits() override;
  std::vector<std::string> take_messages() override;

  std::unique_ptr<mangekyo::Buffer> create_buffer(const BufferDesc& desc) override;
  std::unique_ptr<mangekyo::Texture> create_texture(const TextureDesc& desc,
                                                    const float* rgba) override;
  std::unique_ptr<mangekyo::Pipeline> create_pipeline(const PipelineDesc& desc) override;
  std::unique_ptr<mangekyo::Queue> create_queue(const Plan& plan) override;

  // An in-order queue that times its commands.
  cl_command_queue create_command_queue(Cleanup& owner) const;

  const Adapter gpu;
  const Api& cl = *gpu.platform.cl;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

 private:
  static void keep_message(const char* message, const void*, size_t, void* device);

  std::mutex messages_mutex_;
  std::vector<std::string> messages_;
  Cleanup cleanup_;
};

class Buffer final : public mangekyo::Buffer {
 public:
  Buffer(const Device& device, const BufferDesc& desc);
  std::byte* map() override { return host; }

  cl_mem memory = nullptr;
  std::byte* host = nullptr;  // set for pinned and pageable buffers, which copies name by address

 private:
  std::vector<std::byte> pageable_;
  Cleanup cleanup_;
};

class Texture final : public mangekyo::Texture {
 public:
  Texture(const Device& device, const TextureDesc& desc, const float* rgba);

  cl_mem image = nullptr;

 private:
  Cleanup cleanup_;
};

class Pipeline final : public mangekyo::Pipeline {
 public:
  Pipeline(const Device& device, const PipelineDesc& desc);

  cl_program program = nullptr;

 private:
  Cleanup cleanup_;
};

}  // namespace mangekyo::opencl
