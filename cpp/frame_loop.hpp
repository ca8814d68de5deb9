// Records, submits, presents and times frames: written once, for every backend.
#pragma once

#include <atomic>
#include <chrono>

#include "crew.hpp"
#include "device.hpp"

namespace mangekyo {

// What other threads may touch while frames run.
struct Control {
  std::atomic<bool> stop{false};
  std::atomic<uint64_t> progress{0};  // counts finished submissions, for a watchdog
};

struct RunOptions {
  uint64_t first_frame, frames;
  // Waits for each submission, and times its passes by the host's clock around it.
  bool host_clock;
  // Polling answers sooner than a blocking wait, but takes a core from a software driver.
  double poll_ns;
  uint32_t window_width, window_height;  // 0 presents nothing
};

// Nanoseconds of the host's clock.
struct CpuTimes {
  double record, submit, wait, present;
  double finished;  // since the run began
};

class FrameLoop : public Resource {
 public:
  // `used` keeps alive what the plan points to.
  FrameLoop(Device& device, Plan plan, std::vector<std::shared_ptr<Resource>> used);

  // Fills one CpuTimes and max_passes PassResults a frame, with NaN for times that are not valid.
  // Returns with the GPU idle, and says how many frames ran: fewer than asked only if stopped.
  uint64_t run(const RunOptions& options, Control& control, CpuTimes* cpu, PassResult* passes);

  const Plan& plan() const { return plan_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Run;

  void start_frame(Run& run, uint64_t index);
  void finish_frame(Run& run, uint64_t index);
  void await(Run& run, uint32_t flight, uint32_t submission);
  void record(const Pass& pass);
  void record_part(uint32_t part);
  void encode(Encoder& encoder, const Command* begin, const Command* end) const;

  Device& device_;
  const Plan plan_;
  std::vector<std::shared_ptr<Resource>> used_;
  std::unique_ptr<Queue> queue_;
  uint32_t frame_number_ = 0;
  const Pass* shared_pass_ = nullptr;  // the pass that the crew is recording
  std::optional<Crew> crew_;
  bool broken_ = false;
};

}  // namespace mangekyo
