// Moving a joint along its axis S moves each frame beyond it rigidly, and turns that frame's velocity relative to the
// joint's parent: dV = S x (V - V_parent). So the adjoints of the frames are forces, which add up towards the root.
#include "multibody/frame_kernel.hpp"

namespace saltus::multibody {
namespace {

using Six = Spatial<double>;

struct Saved {
  std::span<const double> q, v;
};

Six twist_of(const Frame<double>& frame) { return {frame.spin, frame.velocity_at({})}; }

}  // namespace

bool FrameKernel::prepare(const Mechanism<Var>& mechanism, const FrameTree<Var>& frames) {
  ValueTaker take;
  mechanism_.tree = mechanism.tree;
  mechanism_.segments.clear();
  for (const Segment<Var>& segment : mechanism.segments)
    mechanism_.segments.push_back({take(segment.offset), take(segment.axis), take(segment.turn)});
  frames_.pivots = frames.pivots;
  frames_.mounts.clear();
  for (const auto& [body, pose] : frames.mounts)
    frames_.mounts.push_back({body, {take(pose.rotation), take(pose.position)}});
  frames_.prepare(mechanism_);
  return !take.varied;
}

const void* FrameKernel::forward(Inputs inputs, Outputs outputs, Arena* arena) const {
  frames_.move_bodies(inputs[0], inputs[1]);
  double* next = outputs[0].data();
  for (std::size_t index = 0; index < frames_.mounts.size(); ++index) {
    const auto [position, rotation, velocity, spin] = frames_.mounted(index);
    for (const Vec3<double>& part : {position, rotation.x, rotation.y, rotation.z, velocity, spin}) {
      for (std::size_t k = 0; k < 3; ++k) *next++ = part[k];
    }
  }
  return arena == nullptr ? nullptr : arena->store(Saved{arena->copy(inputs[0]), arena->copy(inputs[1])});
}

void FrameKernel::transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const {
  const auto is_zero = [](double x) { return x == 0.0; };
  if (std::ranges::all_of(output_adjoints[0], is_zero)) return;
  const auto [q, v] = *static_cast<const Saved*>(saved);
  const std::vector<Frame<double>>& moved = frames_.move_bodies(q, v);
  adjoints_.assign(moved.size(), {});
  for (std::size_t index = 0; index < frames_.mounts.size(); ++index) {
    if (std::ranges::all_of(output_adjoints[0].subspan(index * per_frame, per_frame), is_zero)) continue;
    const Frame<double> frame = frames_.mounted(index), by = frame_at(output_adjoints[0], index);
    const Six by_velocity{by.spin + cross(frame.position, by.velocity), by.velocity};
    const Vec3<double> force = by.position + cross(by.velocity, frame.spin);
    Vec3<double> torque = cross(frame.position, force);
    for (std::size_t k = 0; k < 3; ++k) torque += cross(frame.rotation.column(k), by.rotation.column(k));
    Adjoint& own = adjoints_[frames_.mounts[index].body];
    own.by_velocity += by_velocity;
    own.by_motion += Six{torque, force} + cross_force(twist_of(frame), by_velocity);
  }

  const std::span<double> by_q = input_adjoints[0], by_v = input_adjoints[1];
  for (std::size_t i = moved.size(); --i > 0;) {
    const Body& body = mechanism_.tree->bodies[i];
    const Adjoint& own = adjoints_[i];
    const Frame<double>& parent = moved[body.parent];
    const Six wrench = own.by_motion - cross_force(twist_of(parent), own.by_velocity);
    Vec3<double> by_motion;
    for (std::size_t k = 0; k < body.axis_count; ++k) {
      const Six axis = unit_motion(body, direction(body, mechanism_.segments[i], parent.rotation, moved[i].rotation, k),
                                   moved[i].position);
      by_motion[k] = power(axis, wrench);
      if (!by_v.empty()) by_v[body.velocity + k] += body.multiplier * power(axis, own.by_velocity);
    }
    if (!by_q.empty()) add_position_gradient(body, q, by_motion, by_q);
    adjoints_[body.parent].by_motion += own.by_motion;
    adjoints_[body.parent].by_velocity += own.by_velocity;
  }
}

}  // namespace saltus::multibody
