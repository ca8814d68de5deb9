// Where a GPU can read its clock, and how long a tick is.
#pragma once

#include <chrono>

#include "api.hpp"

namespace mangekyo::metal {

enum class Sampling {
  none,
  stages,    // Apple's GPUs: only where an encoder starts and ends, named in its descriptor
  commands,  // AMD's and Intel's: by a command inside the encoder
};

// Both need a Pool.
MTLCounterSet* timestamp_counters(MTLDevice* gpu);  // null if there are none
Sampling timestamp_sampling(MTLDevice* gpu);

// Metal does not say how long a tick is: it has to be measured against the host's clock.
class GpuClock {
 public:
  explicit GpuClock(MTLDevice* gpu) : gpu_(gpu) {}
  // Call before ns_per_tick.
  void start();
  // Zero if the GPU's clock stands still.
  double ns_per_tick();

 private:
  using Host = std::chrono::steady_clock;
  struct Reading {
    Host::time_point host;
    uint64_t ticks;
  };
  Reading read() const;

  MTLDevice* gpu_;
  Reading first_{}, last_{};
};

}  // namespace mangekyo::metal
