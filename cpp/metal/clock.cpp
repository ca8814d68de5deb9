#include "clock.hpp"

#include <string_view>
#include <thread>

namespace mangekyo::metal {

MTLCounterSet* timestamp_counters(MTLDevice* gpu) {
  NSArray<MTLCounterSet>* sets = gpu->counterSets();
  for (UInt i = 0; sets && i < sets->count(); ++i) {
    MTLCounterSet* set = sets->objectAtIndex(i);
    // The value of MTLCommonCounterSetTimestamp.
    if (std::string_view(set->name()->UTF8String()) == "timestamp") return set;
  }
  return nullptr;
}

Sampling timestamp_sampling(MTLDevice* gpu) {
  using Point = MTLCounterSamplingPoint;
  if (!timestamp_counters(gpu)) return Sampling::none;
  if (gpu->supportsCounterSampling(Point::AtStageBoundary)) return Sampling::stages;
  for (Point point : {Point::AtDrawBoundary, Point::AtDispatchBoundary, Point::AtBlitBoundary}) {
    if (!gpu->supportsCounterSampling(point)) return Sampling::none;
  }
  return Sampling::commands;
}

// The call's own CPU timestamp is unused, since its unit has differed between Macs. The quickest
// of a few tries is the one that the scheduler did not interrupt.
GpuClock::Reading GpuClock::read() const {
  Reading best{};
  auto quickest = Host::duration::max();
  for (int attempt = 0; attempt < 3; ++attempt) {
    uint64_t unused, ticks;
    const auto before = Host::now();
    gpu_->sampleTimestamps(&unused, &ticks);
    const auto took = Host::now() - before;
    if (took < quickest) {
      quickest = took;
      best = {before + took / 2, ticks};
    }
  }
  return best;
}

void GpuClock::start() {
  if (first_.host != Host::time_point{}) return;
  first_ = read();
  // Long enough for the few microseconds that a reading takes to be a small error.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  last_ = read();
}

double GpuClock::ns_per_tick() {
  // A reading traps into the kernel, so take another only when it would halve the error.
  if (Host::now() - last_.host > last_.host - first_.host) last_ = read();
  if (last_.ticks <= first_.ticks) return 0;
  const std::chrono::duration<double, std::nano> span = last_.host - first_.host;
  return span.count() / static_cast<double>(last_.ticks - first_.ticks);
}

}  // namespace mangekyo::metal
