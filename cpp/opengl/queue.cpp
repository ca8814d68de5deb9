// Issuing a plan's frames.
#include "device.hpp"

namespace mangekyo::opengl {
namespace {

constexpr GLuint64 kSecond = 1'000'000'000;
constexpr GLbitfield kBufferBarriers = GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT;

GLuint handle_of(const Buffer* buffer) { return static_cast<const GlBuffer*>(buffer)->handle; }

class GlQueue final : public Queue, private Encoder {
 public:
  GlQueue(const GlDevice& device, const Plan& plan)
      : device_(device),
        gl(device.gl),
        plan_(plan),
        timed_(plan.timestamps && device.timestamp_bits),
        flights_(plan.flights) {
    for (Flight& flight : flights_) {
      flight.fences.resize(plan.max_submissions);
      for (uint32_t pass = 0; plan.timestamps && pass < plan.max_passes; ++pass)
        flight.queries.push_back({GL_MAKE(gl, cleanup_, Queries), GL_MAKE(gl, cleanup_, Queries),
                                  GL_MAKE(gl, cleanup_, Queries)});
    }
  }

  ~GlQueue() override {
    gl.Finish();
    for (const Flight& flight : flights_)
      for (GLsync fence : flight.fences) gl.DeleteSync(fence);
    // A deleted object keeps its memory while it is bound.
    gl.UseProgram(0);
  }

  void begin(uint32_t flight, uint32_t submission) override {
    flight_ = &flights_[flight];
    submission_ = submission;
  }

  Encoder& begin_pass(const Pass& pass) override {
    bound_.reset();  // another queue may have run
    gl.PushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, pass.name.c_str());
    barrier();
    if (timed_) gl.QueryCounter(flight_->queries[pass.index].begin, GL_TIMESTAMP);
    if (pass.render) begin_drawing(pass);
    return *this;
  }

  void end_pass(const Pass& pass) override {
    if (pass.count_samples) {
      gl.Flush();  // llvmpipe counts a batch twice if the query ends just as the batch is full
      gl.EndQuery(GL_SAMPLES_PASSED);
    }
    if (pass.render) gl.Disable(GL_SCISSOR_TEST);  // it would clip clears and presents too
    if (timed_) gl.QueryCounter(flight_->queries[pass.index].end, GL_TIMESTAMP);
    gl.PopDebugGroup();
  }

  void submit() override {
    GLsync& fence = flight_->fences[submission_];
    gl.DeleteSync(fence);
    fence = gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.Flush();
  }

  bool poll(uint32_t flight, uint32_t submission) override {
    return finished(flight, submission, 0);
  }

  void wait(uint32_t flight, uint32_t submission) override {
    while (!finished(flight, submission, kSecond)) continue;
  }

  bool collect(uint32_t flight, const Frame& frame, PassResult* results) override {
    const std::vector<Queries>& queries = flights_[flight].queries;
    const uint64_t first = timed_ ? fetch(queries[0].begin) : 0;
    const auto since_first = [&](GLuint query) {
      return timed_ ? elapsed_ns(first, fetch(query), device_.timestamp_bits, 1) : 0;
    };
    for_each_pass(frame, [&](const Pass& pass) {
      const auto [begin, end, samples] = queries[pass.index];
      results[pass.index] = {pass.index ? since_first(begin) : 0, since_first(end),
                             pass.count_samples ? fetch(samples) : 0};
    });
    return timed_;
  }

 private:
  struct Queries {
    GLuint begin, end, samples;
  };
  struct Flight {
    std::vector<GLsync> fences;    // by submission
    std::vector<Queries> queries;  // by pass
  };

  void dispatch(const Dispatch& command, const Constants& constants) override {
    bind(command.program, constants);
    gl.DispatchCompute(command.groups[0], command.groups[1], command.groups[2]);
  }

  void draw(const Draw& command, const Constants& constants) override {
    const PipelineDesc& desc = bind(command.program, constants);
    if (const std::pair rows{command.first_row, command.rows};
        std::exchange(scissor_, rows) != rows)
      gl.Scissor(0, command.first_row, plan_.target->desc.width, command.rows);
    gl.DrawArraysInstanced(desc.topology == Topology::points ? GL_POINTS : GL_TRIANGLE_STRIP, 0,
                           command.vertices, command.instances);
  }

  void copy(const Copy& command) override {
    gl.BindBuffer(GL_COPY_READ_BUFFER, handle_of(command.source));
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, handle_of(command.destination));
    gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, command.source_offset,
                         command.destination_offset, command.size);
  }

  void barrier() override { gl.MemoryBarrier(kBufferBarriers); }

  void begin_drawing(const Pass& pass) {
    const auto& target = *static_cast<GlTarget*>(plan_.target);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, target.framebuffer);
    gl.Viewport(0, 0, target.desc.width, target.desc.height);
    if (pass.clear) {
      const float farthest = 1;
      gl.ClearBufferfv(GL_COLOR, 0, pass.clear->data());
      gl.ClearBufferfv(GL_DEPTH, 0, &farthest);
    }
    gl.Enable(GL_SCISSOR_TEST);
    scissor_ = {};
    if (pass.count_samples) gl.BeginQuery(GL_SAMPLES_PASSED, flight_->queries[pass.index].samples);
  }

  const PipelineDesc& bind(uint32_t index, const Constants& constants) {
    const Program& program = plan_.programs[index];
    const auto& pipeline = *static_cast<GlPipeline*>(program.pipeline);
    const PipelineDesc& desc = pipeline.desc;
    if (std::exchange(bound_, index) != index) {
      gl.UseProgram(pipeline.handle);
      for (GLuint slot = 0; slot < program.bindings.size(); ++slot)
        bind(slot, program.bindings[slot]);
      if (desc.draws()) {
        (desc.additive ? gl.Enable : gl.Disable)(GL_BLEND);
        (desc.depth_test ? gl.Enable : gl.Disable)(GL_DEPTH_TEST);
      }
    }
    gl.Uniform4uiv(pipeline.constants, desc.constant_bytes / 16,
                   reinterpret_cast<const GLuint*>(&constants));
    return desc;
  }

  void bind(GLuint slot, const Binding& binding) const {
    if (binding.texture) {
      gl.ActiveTexture(GL_TEXTURE0 + slot);
      gl.BindTexture(GL_TEXTURE_2D, static_cast<GlTexture*>(binding.texture)->handle);
    } else {
      gl.BindBufferRange(GL_SHADER_STORAGE_BUFFER, slot, handle_of(binding.buffer), binding.offset,
                         binding.size);
    }
  }

  bool finished(uint32_t flight, uint32_t submission, GLuint64 patience_ns) const {
    const GLenum state = gl.ClientWaitSync(flights_[flight].fences[submission], 0, patience_ns);
    if (state == GL_TIMEOUT_EXPIRED) return false;
    device_.check("a frame");
    if (state == GL_WAIT_FAILED) throw DriverError("glClientWaitSync returned GL_WAIT_FAILED");
    return true;
  }

  uint64_t fetch(GLuint query) const {
    GLuint64 value = 0;
    gl.GetQueryObjectui64v(query, GL_QUERY_RESULT, &value);
    return value;
  }

  const GlDevice& device_;
  const GladGLContext& gl;
  const Plan& plan_;
  const bool timed_;
  Cleanup cleanup_;
  std::vector<Flight> flights_;
  Flight* flight_ = nullptr;  // being recorded
  uint32_t submission_ = 0;
  std::optional<uint32_t> bound_;
  std::pair<uint32_t, uint32_t> scissor_;
};

}  // namespace

std::unique_ptr<Queue> GlDevice::create_queue(const Plan& plan) {
  return std::make_unique<GlQueue>(*this, plan);
}

}  // namespace mangekyo::opengl
