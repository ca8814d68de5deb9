// Turns a description that names resources by handle into a Plan. All validation of plans is
// here, above the backends.
#pragma once

#include <tuple>

#include "registry.hpp"

namespace mangekyo {

using Triple = std::array<uint32_t, 3>;
using Range = std::tuple<Handle, uint64_t, uint64_t>;  // resource, offset, size

struct ProgramSpec {
  Handle pipeline;
  std::vector<Range> bindings;
};

struct CopySpec {
  Range source, destination;
  bool overlap;
};

struct PassSpec {
  Pass pass;  // without commands
  std::vector<std::variant<Dispatch, Draw, CopySpec, Barrier>> commands;
};

struct PlanSpec {
  std::vector<ProgramSpec> programs;
  std::vector<std::vector<std::vector<PassSpec>>> frames;
  std::optional<Handle> target;
  uint32_t flights;
  bool timestamps;
};

class PlanBuilder {
 public:
  PlanBuilder(const Registry& registry, const Facts& limits, const PlanSpec& spec);

  Plan plan;
  std::vector<std::shared_ptr<Resource>> used;

 private:
  template <class T>
  T* use(Handle handle);
  uint64_t limit(const char* name) const;
  Binding buffer_range(const Range& range);
  Program program(const ProgramSpec& spec);
  Pass pass(const PassSpec& spec, uint32_t index);
  void check_program(uint32_t program, bool draws) const;
  Command command(const Dispatch& dispatch) const;
  Command command(const Draw& draw) const;
  Command command(const CopySpec& spec);
  Command command(Barrier barrier) const { return barrier; }

  const Registry& registry_;
  const Facts& limits_;
};

}  // namespace mangekyo
