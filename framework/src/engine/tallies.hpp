// The results that follow from a step: contact forces and impulses, the latest impacts, and accelerations.
#pragma once

#include "engine/impacts.hpp"
#include "scene/results.hpp"

namespace saltus::inline engine {

inline std::size_t tally_length(const PartInfo& part) {
  return tally_acceleration(part) + (has_acceleration(part) ? part.velocity_count : 0);
}

/// Before a step: clears the forces, and keeps the velocities where the accelerations will be.
template <class T>
void open_tallies(Assembly<T>& assembly) {
  for (Part<T>& part : assembly.parts) {
    const std::size_t end = tally_acceleration(part);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      part.tally.set(axis, T(0.0));
      for (std::size_t at = first_frame_tally; at < end; at += per_frame_tally) part.tally.set(at + axis, T(0.0));
    }
    for (std::size_t at = end; at < part.tally.size(); ++at) part.tally.set(at, part.v[0][at - end]);
  }
}

/// What pushes a part from inside does not count for it, but the floor in a robot's own file is outside.
template <class T>
void tally_push(Assembly<T>& assembly, const ShapeInfo& shape, const ShapeInfo& other, const Vec3<T>& impulse,
                double step) {
  Part<T>& part = assembly.parts[shape.part];
  const auto add = [&](std::size_t force, std::size_t sum) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      part.tally.add(force + axis, impulse[axis] / step);
      part.tally.add(sum + axis, impulse[axis]);
    }
  };
  if (other.part != shape.part || (other.fixed && other.properties != nullptr)) add(0, tally_contact_impulse);
  if (const std::size_t at = part.frame_infos[shape.frame].tally; at != 0) add(at, at + 3);
}

template <class T>
void close_tallies(Assembly<T>& assembly, const StepRecord<T>& record, double step) {
  for (const auto& push : record.pushes) {
    if (push.id.second == ContactId::no_shape) continue;
    const ShapeInfo &first = assembly.topology.shapes[push.id.first],
                    &second = assembly.topology.shapes[push.id.second];
    tally_push(assembly, first, second, -push.impulse, step);
    tally_push(assembly, second, first, push.impulse, step);
  }
  for (const auto& hit : record.hits) {
    for (const std::size_t part : parts_of(assembly.topology, hit.id)) {
      assembly.parts[part].tally.set(tally_time, hit.time);
      assembly.parts[part].tally.set(tally_impulse, hit.impulse);
    }
  }
  for (Part<T>& part : assembly.parts) {
    const std::size_t first = tally_acceleration(part);
    for (std::size_t at = first; at < part.tally.size(); ++at)
      part.tally.set(at, (part.v[0][at - first] - part.tally[at]) / step);
  }
}

}  // namespace saltus::inline engine
