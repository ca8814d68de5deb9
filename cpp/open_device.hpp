// A device as Python sees it: it owns the resources, checks each call and takes one at a time.
#pragma once

#include <mutex>

#include "frame_loop.hpp"
#include "plan_builder.hpp"

namespace mangekyo {

struct Timings {
  std::vector<CpuTimes> cpu;
  std::vector<PassResult> passes;
  uint32_t passes_per_frame;
};

class OpenDevice {
 public:
  OpenDevice(const Backend& backend, const OpenOptions& options);
  ~OpenDevice() { close(); }

  Facts adapter, limits;
  Control control;

  Handle create_buffer(const BufferDesc& desc);
  Handle create_texture(const TextureDesc& desc, const float* rgba);
  Handle create_target(const TargetDesc& desc);
  Handle create_pipeline(const PipelineDesc& desc);
  Handle create_loop(const PlanSpec& spec);
  void release(Handle handle);

  // Pinned and pageable buffers only: the others are reached by copies.
  void write(Handle buffer, uint64_t offset, const void* data, uint64_t size);
  void read(Handle buffer, uint64_t offset, void* data, uint64_t size);
  uint64_t address(Handle buffer);
  void read_target(Handle target, void* rgba, uint64_t size);

  Timings run(Handle loop, const RunOptions& options);
  std::vector<std::string> take_messages();
  void close();

 private:
  class Call;
  template <class Use>
  void mapped(Handle buffer, uint64_t offset, uint64_t size, Use use);
  void require_image(uint32_t width, uint32_t height) const;

  std::mutex mutex_;
  std::unique_ptr<Device> device_;
  Registry registry_;
  bool windowed_;
};

}  // namespace mangekyo
