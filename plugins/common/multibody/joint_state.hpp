// A robot's positions and velocities: their defaults, what a start may be, and how positions move.
#pragma once

#include "multibody/tree.hpp"

namespace saltus::multibody {

/// The keyframe's, or else the file's default pose, in which free joints go with the base.
Array default_position(const Robot& robot, const Tree& tree, const Keyframe* keyframe, const Pose<double>& base,
                       bool within_limits);
Array default_velocity(const Tree& tree, const Keyframe* keyframe, const Pose<double>& base);

/// Refuses a start that lies so far past a limit that it looks like a typing mistake.
void check_limits(const Section& section, const Tree& tree, const Vector<double>& q);

template <class T>
void set_quaternion(Vector<T>& q, std::size_t first, const Quaternion<T>& turn) {
  q.set(first, turn.w);
  for (std::size_t k = 0; k < 3; ++k) q.set(first + 1 + k, turn.v[k]);
}

template <class T>
void normalize_quaternions(const Section& section, const Tree& tree, Vector<T>& q) {
  for (const Coordinate& joint : tree.coordinates) {
    if (joint.position_count() == 1) continue;
    const std::size_t first = joint.position + joint.position_count() - 4;
    const Quaternion<T> turn = quaternion_at(q, first);
    if (!std::isnormal(value(turn.w * turn.w + dot(turn.v, turn.v)))) {
      section.fail("position", "the quaternion of the joint '" + joint.name +
                                   "' cannot be all zeros, or vast; no rotation is [1, 0, 0, 0]");
    }
    set_quaternion(q, first, turn.normalized());
  }
}

/// out = q moved for h at the velocity v. A ball turns about its own axes.
template <class T>
void displace_joints(const Tree& tree, Vector<T>& out, const Vector<T>& q, const T& h, const Vector<T>& v) {
  if (tree.position_count == tree.velocity_count) return combine(out, q, h, v);
  for (const Coordinate& joint : tree.coordinates) {
    const std::size_t count = joint.position_count(), straight = count == 1 ? 1 : count - 4;
    for (std::size_t k = 0; k < straight; ++k)
      out.set(joint.position + k, add_scaled<T>(q[joint.position + k], h, v[joint.velocity + k]));
    if (count == 1) continue;
    const auto turn = Quaternion<T>::from_rotation_vector(h * vector_at(v, joint.velocity + straight));
    set_quaternion(out, joint.position + straight, quaternion_at(q, joint.position + straight) * turn);
  }
}

}  // namespace saltus::multibody
