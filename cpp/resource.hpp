// What a device holds. Each backend derives its own types from these.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace mangekyo {

enum class Memory {
  device,    // the GPU's own
  host,      // system memory that kernels reach across the bus
  pinned,    // page-locked system memory: only an end of a copy, and mapped by the CPU
  pageable,  // ordinary system memory, likewise; needs the feature "pageable"
};

struct BufferDesc {
  std::string name;
  uint64_t size;  // a multiple of 4
  Memory memory;
};

// Four floats a texel, sampled at the nearest texel and clamped at the edges.
struct TextureDesc {
  std::string name;
  uint32_t width, height;
};

// RGBA8 colour with 32-bit float depth.
struct TargetDesc {
  uint32_t width, height;
};

enum class Slot { read_buffer, write_buffer, texture };
enum class Topology { points, triangle_strip };

struct PipelineDesc {
  std::string name;
  // Source or binary, as the API takes it: `compute`, or the other two.
  std::string compute, vertex, fragment;
  std::string entry;    // the kernel's function, where the API asks for one
  std::string options;  // for the driver's compiler, where it takes any
  std::vector<Slot> slots;
  uint32_t constant_bytes = 0;  // how much of `Constants` the code declares: a multiple of 16
  std::array<uint32_t, 3> group{1, 1, 1};
  Topology topology = Topology::triangle_strip;
  bool additive = false;    // the fragment is added to the target, alpha too
  bool depth_test = false;  // the nearer fragment wins, and of two as near the first

  bool draws() const { return compute.empty(); }
};

struct Resource {
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

template <class Desc>
struct Described : Resource {
  explicit Described(Desc desc) : desc(std::move(desc)) {}
  const Desc desc;
};

struct Buffer : Described<BufferDesc> {
  using Described::Described;
  // Called only on pinned and pageable buffers, and only while no frame is in flight.
  virtual std::byte* map() = 0;
  virtual void unmap() {}
  // Where a vendor's library in this process finds the buffer. 0 in APIs that share none.
  virtual uint64_t shared_address() const { return 0; }
};

struct Texture : Described<TextureDesc> {
  using Described::Described;
};

struct Pipeline : Described<PipelineDesc> {
  using Described::Described;
};

struct Target : Described<TargetDesc> {
  using Described::Described;
  // The last picture drawn, top row first, unpadded. Called only while no frame is in flight.
  virtual void read(std::byte* rgba) = 0;
};

}  // namespace mangekyo
