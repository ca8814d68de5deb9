// Issuing a plan's frames. Without a Present some drivers resolve a query late, or answer with its
// last use, so each submission is flushed and queries rest for several frames before reuse.
#include <algorithm>
#include <chrono>
#include <thread>

#include "encoder.hpp"

namespace mangekyo::d3d11 {
namespace {

constexpr uint32_t kLeastRing = 8;
constexpr std::chrono::milliseconds kQueryPatience{200};

class Queue final : public mangekyo::Queue {
 public:
  Queue(const Device& device, const Plan& plan)
      : device_(device),
        context_(device.context.Get()),
        labels_(dxgi::as<ID3DUserDefinedAnnotation>(device.context)),
        timed_(plan.timestamps),
        encoder_(device, plan),
        ring_(timed_ ? std::max(kLeastRing, plan.flights) : plan.flights),
        flights_(plan.flights) {
    for (Queries& queries : ring_) {
      for (uint32_t submission = 0; submission < plan.max_submissions; ++submission) {
        queries.done.push_back(make(D3D11_QUERY_EVENT));
        if (timed_) queries.clocks.push_back(make(D3D11_QUERY_TIMESTAMP_DISJOINT));
      }
      for (uint32_t pass = 0; timed_ && pass < plan.max_passes; ++pass)
        queries.passes.push_back({make(D3D11_QUERY_TIMESTAMP), make(D3D11_QUERY_TIMESTAMP),
                                  make(D3D11_QUERY_OCCLUSION)});
    }
    for (const Frame& frame : plan.frames)
      for_each_pass(frame, [this](const Pass& pass) { names_[&pass] = dxgi::wide(pass.name); });
  }

  // The runtime keeps what unfinished work uses, and frees the rest at a flush.
  ~Queue() override {
    encoder_.unbind();
    context_->OMSetRenderTargets(0, nullptr, nullptr);
    context_->Flush();
  }

  void begin(uint32_t flight, uint32_t submission) override {
    if (submission == 0) flights_[flight] = &ring_[begun_++ % ring_.size()];
    queries_ = flights_[flight];
    submission_ = submission;
    if (timed_) context_->Begin(queries_->clocks[submission].Get());
  }

  Encoder& begin_pass(const Pass& pass) override {
    if (labels_) labels_->BeginEvent(names_.at(&pass).c_str());
    if (timed_) context_->End(queries_->passes[pass.index].begin.Get());
    if (pass.render) encoder_.aim_at_target(pass);
    if (pass.count_samples) context_->Begin(queries_->passes[pass.index].samples.Get());
    return encoder_;
  }

  void end_pass(const Pass& pass) override {
    encoder_.unbind();
    if (pass.count_samples) context_->End(queries_->passes[pass.index].samples.Get());
    if (timed_) context_->End(queries_->passes[pass.index].end.Get());
    if (labels_) labels_->EndEvent();
  }

  void submit() override {
    if (timed_) context_->End(queries_->clocks[submission_].Get());
    context_->End(queries_->done[submission_].Get());
    context_->Flush();
  }

  bool poll(uint32_t flight, uint32_t submission) override {
    BOOL done = FALSE;
    return answered(flights_[flight]->done[submission], done) && done;
  }

  void wait(uint32_t flight, uint32_t submission) override {
    while (!poll(flight, submission)) std::this_thread::yield();
    // A lost device answers every query at once.
    dxgi::check(device_.handle->GetDeviceRemovedReason(), "the GPU's work");
  }

  bool collect(uint32_t flight, const Frame& frame, PassResult* results) override {
    const Queries& queries = *flights_[flight];
    uint64_t first = 0;
    bool valid = fetch(queries.passes[0].begin, first);
    for (size_t submission = 0; submission < frame.size(); ++submission) {
      // Disjoint means that the clock changed meanwhile, as it does while a GPU speeds up.
      D3D11_QUERY_DATA_TIMESTAMP_DISJOINT clock{};
      valid =
          valid && fetch(queries.clocks[submission], clock) && !clock.Disjoint && clock.Frequency;
      for (const Pass& pass : frame[submission]) {
        const PassQueries& own = queries.passes[pass.index];
        PassResult& result = results[pass.index];
        if (pass.count_samples && !fetch(own.samples, result.samples))
          throw DriverError("an occlusion query never resolved");
        uint64_t begin = 0, end = 0;
        valid = valid && fetch(own.begin, begin) && fetch(own.end, end) && first <= begin &&
                begin <= end;
        if (!valid) continue;
        result.begin_ns = elapsed_ns(first, begin, 64, 1e9 / clock.Frequency);
        result.end_ns = elapsed_ns(first, end, 64, 1e9 / clock.Frequency);
      }
    }
    return valid;
  }

 private:
  using Query = ComPtr<ID3D11Query>;
  struct PassQueries {
    Query begin, end, samples;
  };
  struct Queries {
    std::vector<Query> done, clocks;  // by submission
    std::vector<PassQueries> passes;
  };

  Query make(D3D11_QUERY type) const {
    const D3D11_QUERY_DESC desc{type, 0};
    Query query;
    DX_CHECK(device_.handle, CreateQuery, &desc, query.GetAddressOf());
    return query;
  }

  template <class Value>
  bool answered(const Query& query, Value& value) const {
    return DX_CHECK(context_, GetData, query.Get(), &value, sizeof value, 0) == S_OK;
  }

  template <class Value>
  bool fetch(const Query& query, Value& value) const {
    const auto give_up = std::chrono::steady_clock::now() + kQueryPatience;
    while (!answered(query, value)) {
      if (std::chrono::steady_clock::now() > give_up) return false;
      std::this_thread::yield();
    }
    return true;
  }

  const Device& device_;
  ID3D11DeviceContext* const context_;
  const ComPtr<ID3DUserDefinedAnnotation> labels_;
  const bool timed_;
  ContextEncoder encoder_;
  std::map<const Pass*, std::wstring> names_;
  std::vector<Queries> ring_;
  std::vector<Queries*> flights_;
  uint64_t begun_ = 0;
  Queries* queries_ = nullptr;  // being recorded
  uint32_t submission_ = 0;
};

}  // namespace

std::unique_ptr<mangekyo::Queue> Device::create_queue(const Plan& plan) {
  return std::make_unique<Queue>(*this, plan);
}

}  // namespace mangekyo::d3d11
