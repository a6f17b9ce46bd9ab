// Moving a joint along its axis S moves each frame beyond it rigidly, and turns that frame's velocity relative to the
// joint's parent: dV = S x (V - V_parent). So the adjoints of the frames are forces, which add up towards the root.
#include "multibody/frame_kernel.hpp"

#include <saltus/plugin/vectorised.hpp>

namespace saltus::multibody {
namespace {

struct Saved {
  const Tree* tree;
  const FrameTree<double>* frames;
  std::span<const double> q;
  std::span<const Frame<double>> bodies;
  std::span<const Vec3<double>> directions;
};

/// The gradients by a body's motion and by its velocity, through all frames on it and beyond it.
template <class X>
struct Adjoint {
  Spatial<X> by_motion, by_velocity;
};

Spatial<double> twist_of(const Frame<double>& frame) { return {frame.spin, frame.velocity_at({})}; }

/// Most frames are not, so all their numbers are looked at, without a branch for each.
bool is_used(std::span<const Lanes> by_frame) {
  decltype(Lanes::Half{} != 0.0) differs{};
  for (const Lanes& x : by_frame) differs |= (x.low != 0.0) | (x.high != 0.0);
  return (differs[0] | differs[1] | differs[2] | differs[3]) != 0;
}
bool is_used(std::span<const double> by_frame) { return !are_zero(by_frame); }

template <class X>
Adjoint<X> adjoint_of(const Frame<double>& frame, std::span<const X> by) {
  const auto part = [&](std::size_t k) { return vector_at(by, 3 * k); };
  const Spatial<X> by_velocity = wrench_at(frame.position, part(4), part(5));
  const Vec3<X> torque =
      cross(frame.rotation.x, part(1)) + cross(frame.rotation.y, part(2)) + cross(frame.rotation.z, part(3));
  return {wrench_at(frame.position, part(0) + cross(part(4), frame.spin), torque) +
              cross_force(twist_of(frame), by_velocity),
          by_velocity};
}

template <class X>
void transpose_frames(const Saved& saved, std::span<const X> by_frames, std::span<X> by_q, std::span<X> by_v) {
  thread_local std::vector<Adjoint<X>> kept_adjoints;
  thread_local std::vector<char> kept_marks;
  kept_adjoints.resize(saved.bodies.size());
  kept_marks.assign(saved.bodies.size(), 0);
  Adjoint<X>* const adjoints = kept_adjoints.data();
  char* const is_reached = kept_marks.data();
  const auto add = [&](std::size_t body, const Adjoint<X>& share) {
    if (std::exchange(is_reached[body], 1) == 0) {
      adjoints[body] = share;
      return;
    }
    adjoints[body].by_motion += share.by_motion;
    adjoints[body].by_velocity += share.by_velocity;
  };
  for (std::size_t index = 0; index < saved.frames->mounts.size(); ++index) {
    const std::span<const X> by = by_frames.subspan(index * FrameKernel::per_frame, FrameKernel::per_frame);
    if (is_used(by)) add(saved.frames->mounts[index].body, adjoint_of(saved.frames->mounted(index, saved.bodies), by));
  }

  for (std::size_t i = saved.bodies.size(); --i > 0;) {
    if (is_reached[i] == 0) continue;
    const Body& body = saved.tree->bodies[i];
    const Adjoint<X>& own = adjoints[i];
    const Spatial<X> wrench = own.by_motion - cross_force(twist_of(saved.bodies[body.parent]), own.by_velocity);
    Vec3<X> by_motion;
    for (std::size_t k = 0; k < body.axis_count; ++k) {
      const Spatial<double> axis = unit_motion(body, saved.directions[body.axis + k], saved.bodies[i].position);
      by_motion[k] = power(axis, wrench);
      if (!by_v.empty()) by_v[body.velocity + k] += body.multiplier * power(axis, own.by_velocity);
    }
    if (!by_q.empty()) add_position_gradient(body, saved.q, by_motion, by_q);
    if (body.parent != 0) add(body.parent, own);
  }
}

[[gnu::flatten]] SALTUS_VECTORISED void transpose_side_by_side(const Saved& saved, std::span<const Lanes> by_frames,
                                                               std::span<Lanes> by_q, std::span<Lanes> by_v) {
  transpose_frames(saved, by_frames, by_q, by_v);
}

}  // namespace

bool FrameKernel::prepare(const Mechanism<Var>& mechanism, const Mechanism<double>& plain,
                          const FrameTree<Var>& frames) {
  ValueTaker take;
  for (const Segment<Var>& segment : mechanism.segments) {
    take(segment.offset);
    take(segment.axis);
    take(segment.turn);
  }
  mechanism_ = &plain;
  frames_.pivots = frames.pivots;
  frames_.mounts.clear();
  for (const auto& [body, pose] : frames.mounts)
    frames_.mounts.push_back({body, {take(pose.rotation), take(pose.position)}});
  frames_.prepare(plain, nullptr);
  return !take.varied;
}

const void* FrameKernel::forward(Inputs inputs, Outputs outputs, Arena* arena) const {
  static_assert(sizeof(Frame<double>) == per_frame * sizeof(double));
  const std::span<const Frame<double>> bodies = frames_.move_bodies(inputs[0], inputs[1]);
  for (std::size_t index = 0; index < frames_.mounts.size(); ++index) {
    const Frame<double> frame = frames_.mounted(index, bodies);
    std::memcpy(&outputs[0][index * per_frame], &frame, sizeof(frame));
  }
  if (arena == nullptr) return nullptr;
  return arena->store(Saved{mechanism_->tree, &frames_, arena->copy(inputs[0]), arena->copy(bodies),
                            arena->copy(std::span(mechanism_->place(inputs[0]).directions))});
}

[[gnu::flatten]] void FrameKernel::transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const {
  transpose_frames(*static_cast<const Saved*>(saved), output_adjoints[0], input_adjoints[0], input_adjoints[1]);
}

bool FrameKernel::transpose_lanes(const void* saved, LaneInputs output_adjoints, LaneOutputs input_adjoints) const {
  transpose_side_by_side(*static_cast<const Saved*>(saved), output_adjoints[0], input_adjoints[0], input_adjoints[1]);
  return true;
}

}  // namespace saltus::multibody
