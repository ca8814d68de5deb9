#include "frame_loop.hpp"

#include <algorithm>
#include <limits>

namespace mangekyo {
namespace {

constexpr double kNoTime = std::numeric_limits<double>::quiet_NaN();

uint32_t most_threads(const Plan& plan) {
  uint32_t threads = 1;
  for (const Frame& frame : plan.frames)
    for_each_pass(frame, [&](const Pass& pass) { threads = std::max(threads, pass.threads); });
  return threads;
}

}  // namespace

struct FrameLoop::Run {
  const RunOptions& options;
  Control& control;
  CpuTimes* cpu;
  PassResult* passes;
  Clock::time_point began = Clock::now();
  double last = 0;

  double now() const {
    return std::chrono::duration<double, std::nano>(Clock::now() - began).count();
  }
  // The time since the last lap.
  double lap() {
    const double before = std::exchange(last, now());
    return last - before;
  }
};

FrameLoop::FrameLoop(Device& device, Plan plan, std::vector<std::shared_ptr<Resource>> used)
    : device_(device),
      plan_(std::move(plan)),
      used_(std::move(used)),
      queue_(device.create_queue(plan_)) {
  if (const uint32_t threads = most_threads(plan_); threads > 1)
    crew_.emplace(threads, [this](uint32_t part) { record_part(part); });
}

uint64_t FrameLoop::run(const RunOptions& options, Control& control, CpuTimes* cpu,
                        PassResult* passes) {
  // An error leaves the queue in mid-frame, where its verbs cannot start again.
  if (std::exchange(broken_, true)) throw UsageError("these frames failed before");
  Run run{options, control, cpu, passes};
  uint64_t started = 0, finished = 0;
  for (; started < options.frames && !control.stop.load(std::memory_order_relaxed); ++started) {
    if (started - finished == plan_.flights) finish_frame(run, finished++);
    start_frame(run, started);
  }
  while (finished < started) finish_frame(run, finished++);
  broken_ = false;
  return finished;
}

void FrameLoop::start_frame(Run& run, uint64_t index) {
  const uint64_t number = run.options.first_frame + index;
  const Frame& frame = plan_.frames[number % plan_.frames.size()];
  const auto flight = static_cast<uint32_t>(index % plan_.flights);
  CpuTimes& cpu = run.cpu[index] = {};
  PassResult* passes = run.passes + index * plan_.max_passes;
  std::fill_n(passes, plan_.max_passes, PassResult{kNoTime, kNoTime, 0});
  frame_number_ = static_cast<uint32_t>(number);

  const double frame_began = run.last;
  for (uint32_t submission = 0; submission < frame.size(); ++submission) {
    const double began = run.last;
    queue_->begin(flight, submission);
    for (const Pass& pass : frame[submission]) record(pass);
    cpu.record += run.lap();
    queue_->submit();
    cpu.submit += run.lap();
    // Some software drivers do the work before these calls return.
    run.control.progress.fetch_add(1, std::memory_order_relaxed);
    if (run.options.host_clock) {
      await(run, flight, submission);
      cpu.wait += run.lap();
      for (const Pass& pass : frame[submission])
        passes[pass.index] = {began - frame_began, run.last - frame_began, 0};
    }
  }
  if (plan_.target && run.options.window_width && run.options.window_height) {
    device_.present(*plan_.target, run.options.window_width, run.options.window_height);
    cpu.present = run.lap();
  }
}

void FrameLoop::finish_frame(Run& run, uint64_t index) {
  const Frame& frame = plan_.frames[(run.options.first_frame + index) % plan_.frames.size()];
  const auto flight = static_cast<uint32_t>(index % plan_.flights);
  if (!run.options.host_clock) {
    for (uint32_t submission = 0; submission < frame.size(); ++submission)
      await(run, flight, submission);
    PassResult* passes = run.passes + index * plan_.max_passes;
    if (plan_.timestamps && !queue_->collect(flight, frame, passes))
      for (uint32_t i = 0; i < plan_.max_passes; ++i)
        passes[i].begin_ns = passes[i].end_ns = kNoTime;
  }
  run.cpu[index].wait += run.lap();
  run.cpu[index].finished = run.last;
}

void FrameLoop::await(Run& run, uint32_t flight, uint32_t submission) {
  const double give_up = run.last + run.options.poll_ns;
  while (!queue_->poll(flight, submission)) {
    if (run.now() < give_up) continue;
    queue_->wait(flight, submission);
    break;
  }
  run.control.progress.fetch_add(1, std::memory_order_relaxed);
}

void FrameLoop::record(const Pass& pass) {
  Encoder& encoder = queue_->begin_pass(pass);
  if (pass.threads > 1) {
    shared_pass_ = &pass;
    crew_->run();
  } else {
    encode(encoder, pass.commands.data(), pass.commands.data() + pass.commands.size());
  }
  queue_->end_pass(pass);
}

void FrameLoop::record_part(uint32_t part) {
  const Pass& pass = *shared_pass_;
  if (part >= pass.threads) return;
  const auto edge = [&](size_t at) {
    return pass.commands.data() + pass.commands.size() * at / pass.threads;
  };
  encode(queue_->open_part(pass, part), edge(part), edge(part + 1));
  queue_->close_part(pass, part);
}

void FrameLoop::encode(Encoder& encoder, const Command* begin, const Command* end) const {
  const auto this_frame = [this](Constants constants) {
    constants.frame = frame_number_;
    return constants;
  };
  for (const Command* command = begin; command != end; ++command) {
    if (const auto* dispatch = std::get_if<Dispatch>(command))
      encoder.dispatch(*dispatch, this_frame(dispatch->constants));
    else if (const auto* draw = std::get_if<Draw>(command))
      encoder.draw(*draw, this_frame(draw->constants));
    else if (const auto* copy = std::get_if<Copy>(command))
      encoder.copy(*copy);
    else
      encoder.barrier();
  }
}

}  // namespace mangekyo
