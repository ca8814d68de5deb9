// Overlapped copies in APIs whose queues run in order: such a copy takes a side lane, which starts
// at the last barrier and joins the main queue at the next.
#pragma once

#include "frame.hpp"

namespace mangekyo {

// One for each direction of the bus, since GPUs have a copy engine for each.
constexpr size_t side_lanes = 2;

inline size_t side_lane(const Copy& copy) {
  return copy.destination->desc.memory == Memory::device ? 0 : 1;
}

// Only such plans pay for an event at each barrier.
inline bool has_overlap(const Plan& plan) {
  for (const Frame& frame : plan.frames)
    for (const Submission& submission : frame)
      for (const Pass& pass : submission)
        for (const Command& command : pass.commands)
          if (const Copy* copy = std::get_if<Copy>(&command); copy && copy->overlap) return true;
  return false;
}

}  // namespace mangekyo
