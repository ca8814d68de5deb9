// A plan as plain data: a cycle of frames, each a list of submissions of named passes of commands.
// Backends see only plans that have been validated.
#pragma once

#include <optional>
#include <variant>

#include "resource.hpp"

namespace mangekyo {

// What a kernel sees as its parameters: 128 bytes, the least that Vulkan promises.
struct Constants {
  // Added to the group's index (or the vertex's and the instance's), so that work can be split.
  std::array<uint32_t, 3> base{};
  uint32_t frame = 0;
  std::array<uint32_t, 28> params{};
};
static_assert(sizeof(Constants) == 128);

// A range of a buffer, or a texture.
struct Binding {
  Buffer* buffer = nullptr;
  uint64_t offset = 0, size = 0;
  Texture* texture = nullptr;
};

// A pipeline with something bound to each of its slots. Commands share these, so a backend builds
// its descriptors once for each and skips rebinding while the index stays the same.
struct Program {
  Pipeline* pipeline;
  std::vector<Binding> bindings;
};

struct Dispatch {
  uint32_t program;  // an index into Plan::programs
  Constants constants;
  std::array<uint32_t, 3> groups;
};

// No vertex arrays and no culling: the vertex stage reads buffers by index.
struct Draw {
  uint32_t program;
  Constants constants;
  uint32_t vertices, instances;
  uint32_t first_row, rows;  // the scissor, counted from the top
};

// Between two different buffers, of which one at least is in device or host memory.
struct Copy {
  Buffer* source;
  uint64_t source_offset;
  Buffer* destination;
  uint64_t destination_offset;
  uint64_t size;
  // A hint to APIs with in-order queues: run beside the other commands up to the next barrier.
  bool overlap;
};

// Later commands see all that earlier ones wrote. Without one, commands may overlap.
struct Barrier {};

using Command = std::variant<Dispatch, Draw, Copy, Barrier>;

// A render pass holds only draws, and a compute pass anything else.
struct Pass {
  std::string name;
  uint32_t index = 0;  // among the passes of its frame
  bool render = false;
  // Clears to this colour and a depth of 1. Otherwise colour and depth are kept.
  std::optional<std::array<float, 4>> clear;
  bool count_samples = false;  // count exactly the fragments that pass the depth test
  uint32_t threads = 1;        // above 1, the draws are recorded in that many parts at once
  std::vector<Command> commands;
};

using Submission = std::vector<Pass>;
using Frame = std::vector<Submission>;

template <class Visit>
void for_each_pass(const Frame& frame, Visit visit) {
  for (const Submission& submission : frame)
    for (const Pass& pass : submission) visit(pass);
}

struct Plan {
  std::vector<Program> programs;
  std::vector<Frame> frames;  // frame n runs frames[n % frames.size()]
  Target* target = nullptr;   // set if any pass renders
  uint32_t flights = 1;       // frames that may be unfinished at once
  bool timestamps = true;     // without them, passes are neither timed nor counted
  // The most that any one frame holds.
  uint32_t max_submissions = 0, max_passes = 0, max_commands = 0;
};

}  // namespace mangekyo
