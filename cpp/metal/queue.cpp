// Runs a plan: a command buffer for each submission. Metal's command buffers and encoders cannot be
// reused, so making them is part of the time that recording takes.
#include <algorithm>
#include <numeric>

#include "encoders.hpp"
#include "support.hpp"

namespace mangekyo::metal {
namespace {

// A counter sample buffer holds 32 KiB, and the offset of a visibility result is under 64 KiB.
constexpr UInt max_timestamps = 4096, max_counts = 8192;

uint32_t max_parts(const Plan& plan) {
  uint32_t most = 1;
  for (const Frame& frame : plan.frames) {
    for_each_pass(frame, [&](const Pass& pass) { most = std::max(most, pass.threads); });
  }
  return most;
}

class MetalQueue final : public Queue {
 public:
  MetalQueue(MetalDevice& device, const Plan& plan)
      : device_(device),
        plan_(plan),
        parts_(max_parts(plan)),
        sampling_(plan.timestamps ? timestamp_sampling(device.gpu.get()) : Sampling::none),
        flights_(plan.flights),
        compute_(device, plan),
        render_(device, plan, parts_) {
    bool counts = false;
    for (const Frame& frame : plan.frames) {
      for_each_pass(frame, [&](const Pass& pass) {
        labels_[pass.name] = keep(ns_string(pass.name), "stringWithUTF8String");
        counts |= plan.timestamps && pass.count_samples;
      });
    }
    for (Flight& flight : flights_) {
      flight.submitted.resize(plan.max_submissions);
      if (counts) flight.counts = new_counts();
    }
    if (sampling_ != Sampling::none && plan.max_passes > 0) {
      timestamps_ = new_timestamps();
      device.clock.start();
    }
  }

  ~MetalQueue() override {
    const Pool pool;
    for (const Flight& flight : flights_) {
      for (const auto& commands : flight.submitted) {
        if (commands) commands->waitUntilCompleted();
      }
    }
  }

  void begin(uint32_t flight, uint32_t submission) override {
    const Pool pool;
    flight_ = flight;
    submission_ = submission;
    if (submission == 0) flights_[flight].finished = 0;
    recording_ = device_.new_commands();
  }

  Encoder& begin_pass(const Pass& pass) override {
    const Pool pool;
    const PassSite site{recording_.get(),
                        labels_.at(pass.name).get(),
                        sampling_,
                        timestamps_.get(),
                        first_timestamp(flight_) + 2 * pass.index,
                        pass.count_samples ? flights_[flight_].counts.get() : nullptr,
                        UInt{pass.index} * parts_};
    if (!pass.render) {
      compute_.begin(site);
      return compute_;
    }
    // A part that draws nothing leaves its count as it was.
    if (site.counts) std::fill_n(counts_of(flight_, pass), parts_, 0);
    render_.begin(pass, site);
    return render_.part(0);
  }

  Encoder& open_part(const Pass&, uint32_t part) override { return render_.part(part); }

  void end_pass(const Pass& pass) override {
    const Pool pool;
    if (pass.render) {
      render_.end(pass);
    } else {
      compute_.end();
    }
  }

  void submit() override {
    const Pool pool;
    recording_->commit();
    flights_[flight_].submitted[submission_] = std::move(recording_);
  }

  bool poll(uint32_t flight, uint32_t submission) override {
    const auto& commands = flights_[flight].submitted[submission];
    if (commands && commands->status() < MTLCommandBufferStatus::Completed) return false;
    wait(flight, submission);
    return true;
  }

  // An earlier submission may have failed where this one did not, so each is looked at once.
  void wait(uint32_t index, uint32_t submission) override {
    const Pool pool;
    Flight& flight = flights_[index];
    for (; flight.finished <= submission; ++flight.finished) {
      if (const auto commands = std::move(flight.submitted[flight.finished]))
        finish(commands.get());
    }
  }

  bool collect(uint32_t flight, const Frame& frame, PassResult* results) override {
    const Pool pool;
    UInt passes = 0;
    for_each_pass(frame, [&](const Pass& pass) {
      results[pass.index] = {};
      if (pass.count_samples && flights_[flight].counts) {
        const uint64_t* counts = counts_of(flight, pass);
        results[pass.index].samples = std::accumulate(counts, counts + parts_, uint64_t{0});
      }
      ++passes;
    });
    return timestamps_ && passes > 0 && read_times(flight, passes, results);
  }

 private:
  struct Flight {
    std::vector<Owned<MTLCommandBuffer>> submitted;
    uint32_t finished = 0;  // how many of them have been waited for
    Owned<MTLBuffer> counts;
    uint64_t last_tick = 0;  // where the last frame that was timed here ended
  };

  UInt first_timestamp(uint32_t flight) const { return UInt{2} * plan_.max_passes * flight; }

  uint64_t* counts_of(uint32_t flight, const Pass& pass) {
    return static_cast<uint64_t*>(flights_[flight].counts->contents()) + pass.index * parts_;
  }

  Owned<MTLBuffer> new_counts() {
    const UInt count = UInt{plan_.max_passes} * parts_;
    if (count > max_counts) {
      throw Unsupported("Metal counts samples in at most " + std::to_string(max_counts) +
                        " passes and parts of a frame");
    }
    return device_.new_buffer("sample counts", count * sizeof(uint64_t),
                              MTLResourceOptions::StorageModeShared);
  }

  // One for all flights, since a process may have only a few dozen.
  Owned<MTLCounterSampleBuffer> new_timestamps() {
    const UInt count = first_timestamp(plan_.flights);
    if (count > max_timestamps) {
      throw Unsupported("Metal times at most " + std::to_string(max_timestamps / 2) +
                        " passes over all frames in flight");
    }
    const auto descriptor = create<MTLCounterSampleBufferDescriptor>();
    descriptor->setCounterSet(timestamp_counters(device_.gpu.get()));
    descriptor->setStorageMode(MTLStorageMode::Shared);
    descriptor->setSampleCount(count);
    NSError* error = nullptr;
    auto buffer = device_.gpu->newCounterSampleBuffer(descriptor.get(), &error);
    if (!buffer) throw DriverError("newCounterSampleBuffer failed: " + describe(error));
    return buffer;
  }

  // A sample buffer cannot be cleared, and Metal drops an encoder that has no work along with its
  // timestamps. What is left from an earlier frame, or is still zero, shows by not being later.
  bool read_times(uint32_t flight, UInt passes, PassResult* results) {
    NSData* data = timestamps_->resolveCounterRange(NSRange{first_timestamp(flight), 2 * passes});
    if (!data) return false;
    const auto* ticks = static_cast<const uint64_t*>(data->bytes());
    const uint64_t* const end = ticks + 2 * passes;
    if (std::find(ticks, end, MTLCounterErrorValue) != end) return false;
    const auto [earliest, latest] = std::minmax_element(ticks, end);
    if (*earliest <= std::exchange(flights_[flight].last_tick, *latest)) return false;

    const double period = device_.clock.ns_per_tick();
    if (period == 0 || !std::is_sorted(ticks, end)) return false;
    for (UInt i = 0; i < passes; ++i) {
      results[i].begin_ns = elapsed_ns(ticks[0], ticks[2 * i], 64, period);
      results[i].end_ns = elapsed_ns(ticks[0], ticks[2 * i + 1], 64, period);
    }
    return true;
  }

  MetalDevice& device_;
  const Plan& plan_;
  const uint32_t parts_;
  const Sampling sampling_;
  std::map<std::string, Owned<NSString>> labels_;
  Owned<MTLCounterSampleBuffer> timestamps_;
  std::vector<Flight> flights_;

  uint32_t flight_ = 0, submission_ = 0;
  Owned<MTLCommandBuffer> recording_;  // declared first, since its encoders end before it goes
  ComputeEncoder compute_;
  RenderPass render_;
};

}  // namespace

std::unique_ptr<Queue> MetalDevice::create_queue(const Plan& plan) {
  const Pool pool;
  return std::make_unique<MetalQueue>(*this, plan);
}

}  // namespace mangekyo::metal
