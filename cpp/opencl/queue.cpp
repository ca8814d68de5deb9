// OpenCL times commands, not points between them, so a pass runs from the start of its first
// command to the end of its last. Events cost time, and only those two commands get one, unless
// copies overlap and any command may be the first or the last.
#include <algorithm>

#include "device.hpp"

namespace mangekyo::opencl {
namespace {

struct Launch {
  const PipelineDesc& desc;
  cl_kernel kernel;
};

struct Flight {
  struct Timed {
    cl_event event;
    uint32_t pass;
  };
  std::vector<cl_event> owned;  // released when the flight is next used
  std::vector<Timed> timed;
  std::vector<cl_event> last;  // by submission
};

struct Lane {
  cl_command_queue queue = nullptr;
  cl_event last = nullptr;  // its last copy since the last barrier
};

class Queue final : public mangekyo::Queue, Encoder {
 public:
  Queue(const Device& device, const Plan& plan)
      : cl_(device.cl), queue_(device.queue), timestamps_(plan.timestamps), flights_(plan.flights) {
    for (const Program& program : plan.programs) launches_.push_back(bind(program));
    for (size_t lane = has_overlap(plan) ? 0 : side_lanes; lane < side_lanes; ++lane) {
      lanes_.push_back({device.create_command_queue(cleanup_)});
    }
    for (Flight& flight : flights_) {
      flight.owned.reserve(plan.max_commands + 2 * plan.max_passes + plan.max_submissions);
      flight.timed.reserve(flight.owned.capacity());
      flight.last.resize(plan.max_submissions);
    }
    spans_.resize(plan.max_passes);
  }

  ~Queue() override {
    cl_.finish.unchecked(queue_);
    for (Flight& flight : flights_) release_events(flight);
  }

  void begin(uint32_t flight, uint32_t submission) override {
    flight_ = &flights_[flight];
    if (submission == 0) release_events(*flight_);
    submission_ = submission;
    last_ = nullptr;
  }

  Encoder& begin_pass(const Pass& pass) override {
    pass_ = pass.index;
    recorded_ = 0;
    commands_ = std::count_if(pass.commands.begin(), pass.commands.end(), [](const Command& each) {
      return !std::holds_alternative<Barrier>(each);
    });
    barrier();
    return *this;
  }

  void end_pass(const Pass&) override {
    if (commands_ == 0) flight_->timed.push_back({join(), pass_});
    barrier();
  }

  void submit() override {
    flight_->last[submission_] = last_ ? last_ : join();
    cl_.flush(queue_);
  }

  bool poll(uint32_t flight, uint32_t submission) override {
    const cl_event event = flights_[flight].last[submission];
    if (!event) return true;
    const auto status = value<cl_int>(cl_.getEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status < CL_COMPLETE) check("a queued command", status);
    return status == CL_COMPLETE;
  }

  void wait(uint32_t flight, uint32_t submission) override {
    if (const cl_event event = flights_[flight].last[submission]) cl_.waitForEvents(1, &event);
  }

  bool collect(uint32_t flight, const Frame& frame, PassResult* results) override {
    if (!timestamps_) return false;
    std::fill(spans_.begin(), spans_.end(), Span{});
    for (const auto& [event, pass] : flights_[flight].timed) {
      cl_ulong begin = 0, end = 0;
      if (!read_clock(event, CL_PROFILING_COMMAND_START, begin) ||
          !read_clock(event, CL_PROFILING_COMMAND_END, end) || end < begin) {
        return false;
      }
      spans_[pass] = {std::min(spans_[pass].begin, begin), std::max(spans_[pass].end, end)};
    }
    const auto since_first = [this](cl_ulong time) {
      return static_cast<double>(static_cast<int64_t>(time - spans_[0].begin));
    };
    for (const Submission& submission : frame) {
      for (const Pass& pass : submission) {
        const Span& span = spans_[pass.index];
        results[pass.index] = {since_first(span.begin), since_first(span.end), 0};
      }
    }
    return true;
  }

 private:
  struct Span {
    cl_ulong begin = UINT64_MAX, end = 0;
  };

  void dispatch(const Dispatch& command, const Constants& constants) override {
    const auto& [desc, kernel] = launches_[command.program];
    if (desc.constant_bytes) cl_.setKernelArg(kernel, 0, desc.constant_bytes, &constants);
    size_t local[3], global[3];
    for (size_t axis = 0; axis < 3; ++axis) {
      local[axis] = desc.group[axis];
      global[axis] = local[axis] * command.groups[axis];
    }
    cl_event event = nullptr;
    cl_.enqueueNDRangeKernel(queue_, kernel, 3, nullptr, global, local, 0, nullptr, wanted(event));
    keep(event);
  }

  void draw(const Draw&, const Constants&) override { throw Unsupported("OpenCL cannot draw"); }

  void copy(const Copy& command) override {
    const Buffer& source = *static_cast<Buffer*>(command.source);
    const Buffer& destination = *static_cast<Buffer*>(command.destination);
    const size_t from = command.source_offset, to = command.destination_offset;
    Lane* lane = command.overlap ? &lanes_[side_lane(command)] : nullptr;
    const cl_command_queue queue = lane ? lane->queue : queue_;
    const cl_uint waits = lane ? 1 : 0;
    const cl_event* after = lane ? &fork_ : nullptr;

    cl_event event = nullptr;
    if (source.host) {
      cl_.enqueueWriteBuffer(queue, destination.memory, false, to, command.size, source.host + from,
                             waits, after, wanted(event));
    } else if (destination.host) {
      cl_.enqueueReadBuffer(queue, source.memory, false, from, command.size, destination.host + to,
                            waits, after, wanted(event));
    } else {
      cl_.enqueueCopyBuffer(queue, source.memory, destination.memory, from, to, command.size, waits,
                            after, wanted(event));
    }
    keep(event);
    if (lane) {
      lane->last = event;
      cl_.flush(queue);
    }
  }

  // A queue runs in order, so only the side lanes need anything done.
  void barrier() override {
    if (lanes_.empty()) return;
    fork_ = join();
    cl_.flush(queue_);  // another queue may wait only for what has been flushed
  }

  // An event that follows all work so far, and that the main queue's later work follows.
  cl_event join() {
    cl_event copies[side_lanes];
    cl_uint count = 0;
    for (Lane& lane : lanes_) {
      if (lane.last) copies[count++] = std::exchange(lane.last, nullptr);
    }
    cl_.enqueueBarrierWithWaitList(queue_, count, count ? copies : nullptr, &last_);
    flight_->owned.push_back(last_);
    return last_;
  }

  // Where the driver should put the next command's event, or null if it needs none.
  cl_event* wanted(cl_event& event) const {
    const bool first = recorded_ == 0 && timestamps_, last = recorded_ + 1 == commands_;
    return first || last || !lanes_.empty() ? &event : nullptr;
  }

  void keep(cl_event event) {
    ++recorded_;
    last_ = event;
    if (!event) return;
    flight_->owned.push_back(event);
    flight_->timed.push_back({event, pass_});
  }

  void release_events(Flight& flight) noexcept {
    for (cl_event event : flight.owned) cl_.releaseEvent.unchecked(event);
    flight.owned.clear();
    flight.timed.clear();
    std::fill(flight.last.begin(), flight.last.end(), nullptr);
  }

  bool read_clock(cl_event event, cl_uint which, cl_ulong& time) const {
    const auto& query = cl_.getEventProfilingInfo;
    const cl_int result = query.unchecked(event, which, sizeof time, &time, nullptr);
    if (result == CL_PROFILING_INFO_NOT_AVAILABLE) return false;
    check(query.symbol, result);
    return true;
  }

  // A kernel object with every argument set but the constants.
  Launch bind(const Program& program) {
    const Pipeline& pipeline = *static_cast<Pipeline*>(program.pipeline);
    const cl_kernel kernel = cl_.createKernel(pipeline.program, pipeline.desc.entry.c_str());
    cleanup_.add([this, kernel] { cl_.releaseKernel.unchecked(kernel); });
    cl_uint argument = pipeline.desc.constant_bytes ? 1 : 0;
    for (const Binding& binding : program.bindings) {
      const cl_mem memory = memory_of(binding);
      cl_.setKernelArg(kernel, argument++, sizeof(cl_mem), &memory);
    }
    return {pipeline.desc, kernel};
  }

  cl_mem memory_of(const Binding& binding) {
    if (binding.texture) return static_cast<Texture*>(binding.texture)->image;
    const cl_mem whole = static_cast<Buffer*>(binding.buffer)->memory;
    if (binding.offset == 0) return whole;
    const cl_buffer_region region{binding.offset, binding.size};
    const cl_mem part = cl_.createSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    cleanup_.add([this, part] { cl_.releaseMemObject.unchecked(part); });
    return part;
  }

  const Api& cl_;
  const cl_command_queue queue_;
  const bool timestamps_;
  std::vector<Launch> launches_;
  std::vector<Flight> flights_;
  std::vector<Lane> lanes_;
  std::vector<Span> spans_;

  // What is being recorded.
  Flight* flight_ = nullptr;
  uint32_t submission_ = 0, pass_ = 0;
  size_t commands_ = 0, recorded_ = 0;  // of the pass, without its barriers
  cl_event last_ = nullptr;             // of the latest command, if it has one
  cl_event fork_ = nullptr;             // the last barrier, in a plan with overlapped copies

  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<mangekyo::Queue> Device::create_queue(const Plan& plan) {
  return std::make_unique<Queue>(*this, plan);
}

}  // namespace mangekyo::opencl
