// Recording and submitting a plan's frames.
#include <algorithm>
#include <set>

#include "encoder.hpp"

namespace mangekyo::d3d12 {
namespace {

constexpr UINT kAnsiEvent = 1;

class Queue final : public mangekyo::Queue {
 public:
  Queue(Device& device, const Plan& plan)
      : device_(device), plan_(plan), bindings_(device, plan), encoder_(bindings_) {
    uint32_t parts = 0;
    for (const Frame& frame : plan.frames)
      for_each_pass(frame, [&](const Pass& pass) {
        if (pass.threads > 1) parts = std::max(parts, pass.threads);
        for (const Command& command : pass.commands)
          if (const Draw* draw = std::get_if<Draw>(&command)) drawn_[&pass].insert(draw->program);
      });
    for (uint32_t part = 0; part < parts; ++part) part_encoders_.emplace_back(bindings_);
    // A pass that threads record ends the main list, and takes a list for each part.
    const uint32_t lists = 1 + (parts ? (1 + parts) * plan.max_passes : 0);
    for (uint32_t list = 0; list < lists; ++list) lists_.push_back(device.make_list());
    recorded_.reserve(lists);
    for (uint32_t flight = 0; flight < plan.flights; ++flight)
      flights_.push_back(make_flight(parts));
    if (plan.timestamps) DX_CHECK(device.queue, GetTimestampFrequency, &frequency_);
  }

  ~Queue() override {
    bindings_.decay();
    device_.wait_idle();
  }

  void begin(uint32_t flight, uint32_t submission) override {
    flight_ = &flights_[flight];
    submission_ = submission;
    if (submission == 0)
      for (const auto& allocator : flight_->allocators) dxgi::check(allocator->Reset(), "Reset");
    recorded_.clear();
    first_pass_.reset();
    encoder_.start(next_list(), flight_->allocators[0].Get());
  }

  Encoder& begin_pass(const Pass& pass) override {
    List* list = encoder_.list;
    first_pass_ = first_pass_.value_or(pass.index);
    last_pass_ = pass.index;
    list->BeginEvent(kAnsiEvent, pass.name.c_str(), static_cast<UINT>(pass.name.size() + 1));
    encoder_.barrier();
    encoder_.forget_bindings();
    if (const auto programs = drawn_.find(&pass); programs != drawn_.end())
      for (uint32_t program : programs->second) bindings_.use(list, program);
    timestamp(2 * pass.index);
    if (pass.render) begin_drawing(pass);
    if (pass.threads > 1) {
      list->EndEvent();
      dxgi::check(list->Close(), "Close");
      first_part_ = recorded_.size();
      for (uint32_t part = 0; part < pass.threads; ++part) next_list();
    }
    return encoder_;
  }

  Encoder& open_part(const Pass&, uint32_t part) override {
    ListEncoder& encoder = part_encoders_[part];
    encoder.start(lists_[first_part_ + part].Get(), flight_->allocators[1 + part].Get());
    encoder.aim_at_target();
    return encoder;
  }

  void close_part(const Pass&, uint32_t part) override {
    dxgi::check(part_encoders_[part].list->Close(), "Close");
  }

  void end_pass(const Pass& pass) override {
    if (pass.threads > 1) encoder_.start(next_list(), flight_->allocators[0].Get());
    List* list = encoder_.list;
    if (pass.count_samples) {
      list->EndQuery(flight_->samples.Get(), D3D12_QUERY_TYPE_OCCLUSION, pass.index);
      resolve(flight_->samples.Get(), D3D12_QUERY_TYPE_OCCLUSION, pass.index, 1,
              2 * plan_.max_passes);
    }
    timestamp(2 * pass.index + 1);
    if (pass.threads == 1) list->EndEvent();
  }

  void submit() override {
    if (plan_.timestamps)
      resolve(flight_->timestamps.Get(), D3D12_QUERY_TYPE_TIMESTAMP, 2 * *first_pass_,
              2 * (last_pass_ + 1 - *first_pass_), 0);
    bindings_.decay();
    dxgi::check(encoder_.list->Close(), "Close");
    device_.queue->ExecuteCommandLists(static_cast<UINT>(recorded_.size()), recorded_.data());
    flight_->done[submission_] = device_.signal();
  }

  bool poll(uint32_t flight, uint32_t submission) override {
    return device_.reached(flights_[flight].done[submission]);
  }

  void wait(uint32_t flight, uint32_t submission) override {
    device_.wait(flights_[flight].done[submission]);
  }

  bool collect(uint32_t flight, const Frame& frame, PassResult* results) override {
    Buffer& answers = *flights_[flight].answers;
    const auto* values = reinterpret_cast<const uint64_t*>(answers.map());
    const auto since_first = [&](uint32_t query) {
      return elapsed_ns(values[0], values[query], 64, 1e9 / frequency_);
    };
    for_each_pass(frame, [&](const Pass& pass) {
      results[pass.index] = {since_first(2 * pass.index), since_first(2 * pass.index + 1),
                             pass.count_samples ? values[2 * plan_.max_passes + pass.index] : 0};
    });
    answers.unmap();
    return frequency_ != 0;
  }

 private:
  struct Flight {
    std::vector<ComPtr<ID3D12CommandAllocator>> allocators;  // the frame's, and each thread's
    std::vector<uint64_t> done;                              // by submission
    ComPtr<ID3D12QueryHeap> timestamps, samples;
    std::unique_ptr<Buffer> answers;  // the timestamps, then the counts
  };

  Flight make_flight(uint32_t parts) const {
    Flight flight;
    for (uint32_t thread = 0; thread <= parts; ++thread)
      flight.allocators.push_back(device_.make_allocator());
    flight.done.resize(plan_.max_submissions);
    if (!plan_.timestamps) return flight;
    const auto queries = [this](D3D12_QUERY_HEAP_TYPE type, UINT count,
                                ComPtr<ID3D12QueryHeap>& heap) {
      const D3D12_QUERY_HEAP_DESC desc{type, count, device_.node_mask};
      DX_CHECK(device_.handle, CreateQueryHeap, &desc, IID_PPV_ARGS(heap.GetAddressOf()));
    };
    queries(D3D12_QUERY_HEAP_TYPE_TIMESTAMP, 2 * plan_.max_passes, flight.timestamps);
    queries(D3D12_QUERY_HEAP_TYPE_OCCLUSION, plan_.max_passes, flight.samples);
    flight.answers = std::make_unique<Buffer>(
        device_, BufferDesc{"queries", 3 * sizeof(uint64_t) * plan_.max_passes, Memory::pinned});
    return flight;
  }

  List* next_list() {
    List* list = lists_[recorded_.size()].Get();
    recorded_.push_back(list);
    return list;
  }

  void begin_drawing(const Pass& pass) {
    const Target& target = *static_cast<Target*>(plan_.target);
    List* list = encoder_.list;
    encoder_.aim_at_target();
    if (pass.clear) {
      list->ClearRenderTargetView(target.colour_view, pass.clear->data(), 0, nullptr);
      list->ClearDepthStencilView(target.depth_view, D3D12_CLEAR_FLAG_DEPTH, 1, 0, 0, nullptr);
    }
    if (pass.count_samples)
      list->BeginQuery(flight_->samples.Get(), D3D12_QUERY_TYPE_OCCLUSION, pass.index);
  }

  void timestamp(UINT query) {
    if (plan_.timestamps)
      encoder_.list->EndQuery(flight_->timestamps.Get(), D3D12_QUERY_TYPE_TIMESTAMP, query);
  }

  void resolve(ID3D12QueryHeap* heap, D3D12_QUERY_TYPE type, UINT first, UINT count, UINT place) {
    encoder_.list->ResolveQueryData(heap, type, first, count, flight_->answers->resource.Get(),
                                    sizeof(uint64_t) * (place + first));
  }

  Device& device_;
  const Plan& plan_;
  Bindings bindings_;
  ListEncoder encoder_;
  std::vector<ListEncoder> part_encoders_;
  std::map<const Pass*, std::set<uint32_t>> drawn_;  // each render pass's programs
  std::vector<Flight> flights_;
  std::vector<ComPtr<List>> lists_;  // a list may be reused as soon as it is submitted
  UINT64 frequency_ = 0;

  // What is being recorded.
  Flight* flight_ = nullptr;
  uint32_t submission_ = 0, last_pass_ = 0;
  std::optional<uint32_t> first_pass_;
  std::vector<ID3D12CommandList*> recorded_;
  size_t first_part_ = 0;
};

}  // namespace

std::unique_ptr<mangekyo::Queue> Device::create_queue(const Plan& plan) {
  return std::make_unique<Queue>(*this, plan);
}

}  // namespace mangekyo::d3d12
