#include "device.hpp"

namespace mangekyo::cuda {
namespace {

// A program's arguments, as a launch takes them.
struct Launch {
  explicit Launch(const Program& program) : pipeline(static_cast<Pipeline*>(program.pipeline)) {
    for (const Binding& binding : program.bindings) {
      values.push_back(binding.texture
                           ? static_cast<Texture*>(binding.texture)->object
                           : static_cast<Buffer*>(binding.buffer)->address + binding.offset);
    }
    if (pipeline->desc.constant_bytes) arguments.push_back(nullptr);
    for (auto& value : values) arguments.push_back(&value);
  }
  Launch(Launch&&) = default;  // a copy would point into the original

  const Pipeline* pipeline;
  std::vector<unsigned long long> values;
  std::vector<void*> arguments;
};

struct Flight {
  std::vector<CUevent> begins, ends;  // by pass
  std::vector<CUevent> fences;        // by submission, for those that end in no timestamp
  std::vector<CUevent> last;          // by submission: its fence or its last timestamp
};

struct Lane {
  CUstream stream = nullptr;
  CUevent finished = nullptr;
  bool busy = false;
};

class Queue final : public mangekyo::Queue, Encoder {
 public:
  Queue(const Device& device, const Plan& plan)
      : cu_(device.cu),
        stream_(device.stream),
        timestamps_(plan.timestamps),
        launches_(plan.programs.begin(), plan.programs.end()),
        flights_(plan.flights) {
    for (Flight& flight : flights_) {
      for (uint32_t pass = 0; timestamps_ && pass < plan.max_passes; ++pass) {
        flight.begins.push_back(create_event(CU_EVENT_DEFAULT));
        flight.ends.push_back(create_event(CU_EVENT_DEFAULT));
      }
      for (uint32_t submission = 0; submission < plan.max_submissions; ++submission) {
        flight.fences.push_back(create_event(CU_EVENT_DISABLE_TIMING));
      }
      flight.last = flight.fences;
    }
    if (has_overlap(plan)) create_lanes();
  }

  ~Queue() override {
    for (const Lane& lane : lanes_) cu_.streamSynchronize.unchecked(lane.stream);
    cu_.streamSynchronize.unchecked(stream_);
  }

  void begin(uint32_t flight, uint32_t submission) override {
    flight_ = &flights_[flight];
    submission_ = submission;
    flight_->last[submission] = nullptr;
  }

  Encoder& begin_pass(const Pass& pass) override {
    if (timestamps_) cu_.eventRecord(flight_->begins[pass.index], stream_);
    fork_lanes();
    return *this;
  }

  void end_pass(const Pass& pass) override {
    join_lanes();
    if (!timestamps_) return;
    cu_.eventRecord(flight_->ends[pass.index], stream_);
    flight_->last[submission_] = flight_->ends[pass.index];
  }

  void submit() override {
    CUevent& last = flight_->last[submission_];
    if (!last) cu_.eventRecord(last = flight_->fences[submission_], stream_);
#ifdef _WIN32
    // The Windows driver holds launches back in batches until someone asks after them.
    finished(last);
#endif
  }

  bool poll(uint32_t flight, uint32_t submission) override {
    return finished(flights_[flight].last[submission]);
  }

  void wait(uint32_t flight, uint32_t submission) override {
    cu_.eventSynchronize(flights_[flight].last[submission]);
  }

  bool collect(uint32_t index, const Frame& frame, PassResult* results) override {
    if (!timestamps_) return false;
    const Flight& flight = flights_[index];
    for (const Submission& submission : frame) {
      for (const Pass& pass : submission) {
        // The driver gives a float, so a pass's length is asked for on its own.
        const CUevent begin = flight.begins[pass.index];
        const double begin_ns = pass.index ? between(flight.begins[0], begin) : 0;
        results[pass.index] = {begin_ns, begin_ns + between(begin, flight.ends[pass.index]), 0};
      }
    }
    return true;
  }

 private:
  void dispatch(const Dispatch& command, const Constants& constants) override {
    Launch& launch = launches_[command.program];
    const PipelineDesc& desc = launch.pipeline->desc;
    if (desc.constant_bytes) launch.arguments[0] = const_cast<Constants*>(&constants);
    cu_.launchKernel(launch.pipeline->function, command.groups[0], command.groups[1],
                     command.groups[2], desc.group[0], desc.group[1], desc.group[2], 0, stream_,
                     launch.arguments.data(), nullptr);
  }

  void draw(const Draw&, const Constants&) override { throw Unsupported("CUDA cannot draw"); }

  void copy(const Copy& command) override {
    CUstream stream = stream_;
    if (command.overlap) {
      Lane& lane = lanes_[side_lane(command)];
      if (!std::exchange(lane.busy, true)) cu_.streamWaitEvent(lane.stream, fork_, 0);
      stream = lane.stream;
    }
    cu_.memcpyAsync(static_cast<Buffer*>(command.destination)->address + command.destination_offset,
                    static_cast<Buffer*>(command.source)->address + command.source_offset,
                    command.size, stream);
  }

  // A stream runs in order, so only the side lanes need anything done.
  void barrier() override {
    join_lanes();
    fork_lanes();
  }

  void fork_lanes() {
    if (fork_) cu_.eventRecord(fork_, stream_);
  }

  void join_lanes() {
    for (Lane& lane : lanes_) {
      if (!std::exchange(lane.busy, false)) continue;
      cu_.eventRecord(lane.finished, lane.stream);
      cu_.streamWaitEvent(stream_, lane.finished, 0);
    }
  }

  void create_lanes() {
    fork_ = create_event(CU_EVENT_DISABLE_TIMING);
    lanes_.resize(side_lanes);
    for (Lane& lane : lanes_) {
      cu_.streamCreate(&lane.stream, CU_STREAM_NON_BLOCKING);
      cleanup_.add([this, stream = lane.stream] { cu_.streamDestroy.unchecked(stream); });
      lane.finished = create_event(CU_EVENT_DISABLE_TIMING);
    }
  }

  CUevent create_event(unsigned flags) {
    CUevent event = nullptr;
    cu_.eventCreate(&event, flags);
    cleanup_.add([this, event] { cu_.eventDestroy.unchecked(event); });
    return event;
  }

  bool finished(CUevent event) const {
    const CUresult result = cu_.eventQuery.unchecked(event);
    if (result == CUDA_ERROR_NOT_READY) return false;
    cu_.eventQuery.check(result);
    return true;
  }

  double between(CUevent from, CUevent to) const {
    float milliseconds = 0;
    cu_.eventElapsedTime(&milliseconds, from, to);
    return milliseconds * 1e6;
  }

  const Api& cu_;
  const CUstream stream_;
  const bool timestamps_;
  std::vector<Launch> launches_;
  std::vector<Flight> flights_;
  Flight* flight_ = nullptr;
  uint32_t submission_ = 0;
  std::vector<Lane> lanes_;
  CUevent fork_ = nullptr;  // the last barrier, in a plan with overlapped copies
  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<mangekyo::Queue> Device::create_queue(const Plan& plan) {
  return std::make_unique<Queue>(*this, plan);
}

}  // namespace mangekyo::cuda
