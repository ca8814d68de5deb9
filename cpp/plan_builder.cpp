#include "plan_builder.hpp"

#include <algorithm>

namespace mangekyo {
namespace {

constexpr uint32_t kMaxFlights = 16, kMaxThreads = 64;

}  // namespace

PlanBuilder::PlanBuilder(const Registry& registry, const Facts& limits, const PlanSpec& spec)
    : registry_(registry), limits_(limits) {
  require(spec.flights >= 1 && spec.flights <= kMaxFlights, "frames in flight must be 1 to 16");
  require(!spec.frames.empty(), "a plan needs a frame");
  plan.flights = spec.flights;
  plan.timestamps = spec.timestamps;
  if (spec.target) plan.target = use<Target>(*spec.target);
  for (const ProgramSpec& each : spec.programs) plan.programs.push_back(program(each));

  for (const auto& submissions : spec.frames) {
    require(!submissions.empty(), "a frame needs a submission");
    Frame& frame = plan.frames.emplace_back();
    uint32_t passes = 0, commands = 0;
    for (const auto& pass_specs : submissions) {
      require(!pass_specs.empty(), "a submission needs a pass");
      Submission& submission = frame.emplace_back();
      for (const PassSpec& each : pass_specs) {
        submission.push_back(pass(each, passes++));
        commands += static_cast<uint32_t>(each.commands.size());
      }
    }
    plan.max_submissions = std::max(plan.max_submissions, static_cast<uint32_t>(frame.size()));
    plan.max_passes = std::max(plan.max_passes, passes);
    plan.max_commands = std::max(plan.max_commands, commands);
  }
}

template <class T>
T* PlanBuilder::use(Handle handle) {
  std::shared_ptr<T> resource = registry_.get<T>(handle);
  used.push_back(resource);
  return resource.get();
}

uint64_t PlanBuilder::limit(const char* name) const { return std::get<int64_t>(limits_.at(name)); }

Binding PlanBuilder::buffer_range(const Range& range) {
  const auto [handle, offset, size] = range;
  Buffer* buffer = use<Buffer>(handle);
  require_inside(*buffer, offset, size);
  require(size > 0 && (offset | size) % 4 == 0, "a range must be whole 4-byte words");
  return {buffer, offset, size};
}

Program PlanBuilder::program(const ProgramSpec& spec) {
  Program program{use<Pipeline>(spec.pipeline), {}};
  const std::vector<Slot>& slots = program.pipeline->desc.slots;
  require(spec.bindings.size() == slots.size(), "each of a kernel's slots needs one binding");
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] == Slot::texture) {
      program.bindings.push_back({nullptr, 0, 0, use<Texture>(std::get<0>(spec.bindings[i]))});
      continue;
    }
    const Binding binding = buffer_range(spec.bindings[i]);
    require(!mappable(*binding.buffer), "a kernel cannot use pinned or pageable memory");
    require(binding.offset % limit("binding_alignment") == 0, "a bound range is misaligned");
    require(binding.size <= limit("max_binding"), "a bound range is past the device's limit");
    program.bindings.push_back(binding);
  }
  return program;
}

Pass PlanBuilder::pass(const PassSpec& spec, uint32_t index) {
  Pass pass = spec.pass;
  pass.index = index;
  require(!pass.render || plan.target, "a render pass needs a target");
  require(pass.threads >= 1 && pass.threads <= kMaxThreads, "threads must be 1 to 64");
  require(pass.render || (pass.threads == 1 && !pass.clear && !pass.count_samples),
          "only a render pass has threads, a clear colour or a count of samples");
  require(!pass.count_samples || (pass.threads == 1 && plan.timestamps),
          "samples are counted only in timed passes on one thread");
  pass.commands.reserve(spec.commands.size());
  for (const auto& each : spec.commands) {
    require(std::holds_alternative<Draw>(each) == pass.render,
            "a render pass holds only draws, and a compute pass none");
    pass.commands.push_back(std::visit([this](const auto& one) { return command(one); }, each));
  }
  return pass;
}

void PlanBuilder::check_program(uint32_t program, bool draws) const {
  require(program < plan.programs.size() && plan.programs[program].pipeline->desc.draws() == draws,
          "a command names no program of its kind");
}

Command PlanBuilder::command(const Dispatch& dispatch) const {
  check_program(dispatch.program, false);
  const auto [x, y, z] = dispatch.groups;
  require(x && y && z && x <= limit("max_groups_x") && y <= limit("max_groups_y") &&
              z <= limit("max_groups_z"),
          "a dispatch is empty, or past the device's limit");
  return dispatch;
}

Command PlanBuilder::command(const Draw& draw) const {
  check_program(draw.program, true);
  require(draw.vertices && draw.instances && draw.rows &&
              uint64_t{draw.first_row} + draw.rows <= plan.target->desc.height,
          "a draw is empty, or its rows lie outside the target");
  return draw;
}

Command PlanBuilder::command(const CopySpec& spec) {
  const Binding from = buffer_range(spec.source), to = buffer_range(spec.destination);
  require(from.size == to.size, "the two ends of a copy differ in size");
  require(from.buffer != to.buffer && !(mappable(*from.buffer) && mappable(*to.buffer)),
          "a copy needs two buffers, one at least in device or host memory");
  return Copy{from.buffer, from.offset, to.buffer, to.offset, from.size, spec.overlap};
}

}  // namespace mangekyo
