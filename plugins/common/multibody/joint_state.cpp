#include "multibody/joint_state.hpp"

#include <fmt/format.h>

namespace saltus::multibody {

Array default_position(const Robot& robot, const Tree& tree, const Keyframe* keyframe, const Pose<double>& base,
                       bool within_limits) {
  Array q = Array::filled({tree.position_count}, 0.0);
  for (const Coordinate& joint : tree.coordinates) {
    const std::vector<double>& home =
        keyframe != nullptr ? keyframe->positions[joint.joint] : robot.joints[joint.joint].home;
    double* own = &q[joint.position];
    std::ranges::copy(home, own);
    if (home.empty() && within_limits) *own = std::clamp(0.0, joint.limits.lower, joint.limits.upper);
    if (joint.kind != JointInfo::Kind::free) continue;
    const Vec3<double> place = base * vector_at(home, 0);
    const Quaternion<double> turn = quaternion_of(base.rotation) * quaternion_at(home, 3);
    std::ranges::copy(std::array{place.x, place.y, place.z, turn.w, turn.v.x, turn.v.y, turn.v.z}, own);
  }
  return q;
}

Array default_velocity(const Tree& tree, const Keyframe* keyframe, const Pose<double>& base) {
  Array v = Array::filled({tree.velocity_count}, 0.0);
  if (keyframe == nullptr) return v;
  for (const Coordinate& joint : tree.coordinates) {
    std::ranges::copy(keyframe->velocities[joint.joint], &v[joint.velocity]);
    if (joint.kind != JointInfo::Kind::free) continue;
    const Vec3<double> turned = base.rotation * vector_at(v, joint.velocity);
    for (std::size_t k = 0; k < 3; ++k) v[joint.velocity + k] = turned[k];
  }
  return v;
}

void check_limits(const Section& section, const Tree& tree, const Vector<double>& q) {
  for (const Coordinate& joint : tree.coordinates) {
    const double overshoot = joint.kind == JointInfo::Kind::slide ? 0.005 : 0.05;  // m, rad
    const double at = q[joint.position];
    if (at >= joint.limits.lower - overshoot && at <= joint.limits.upper + overshoot) continue;
    section.fail("position", fmt::format("the joint '{}' starts at {}, outside its limits [{}, {}]; move it, or set "
                                         "`limits = false`",
                                         joint.name, at, joint.limits.lower, joint.limits.upper));
  }
}

}  // namespace saltus::multibody
