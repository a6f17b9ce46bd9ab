#include "multibody/mechanism.hpp"

namespace saltus::multibody {
namespace {

/// Where a body is, given where its parent is.
template <class T>
Pose<T> hang(const Pose<T>& parent, const Body& body, const Segment<T>& segment, std::span<const T> q) {
  if (body.kind == Body::Kind::translation) return {{}, vector_at(q, body.position)};
  Pose<T> pose{parent.rotation, segment.offset};
  if (body.kind == Body::Kind::ball) {
    pose.rotation = parent.rotation * (segment.turn * quaternion_at(q, body.position).normalized().matrix());
  } else if (const T travel = geared<T>(body, q[body.position]) + body.offset; body.kind == Body::Kind::hinge) {
    pose.rotation = parent.rotation * rotation_about(segment.axis, travel);
  } else {
    pose.position += travel * segment.axis;
  }
  pose.position = parent * pose.position;
  return pose;
}

}  // namespace

template <class T>
[[gnu::flatten]] const Placement<T>& Mechanism<T>::place(std::span<const T> q) const {
  if (keep(placed_at_, q) && placement_.poses.size() == segments.size()) return placement_;
  auto& [poses, origins, directions, count] = placement_;
  ++count;
  poses.resize(segments.size());
  origins.resize(segments.size());
  directions.resize(tree->axis_count);
  for (std::size_t i = 1; i < segments.size(); ++i) {
    const Body& body = tree->bodies[i];
    Pose<T> pose = hang(poses[body.parent], body, segments[i], q);
    origins[i] = body.carries_tree ? origins[body.parent] + std::exchange(pose.position, {}) : origins[body.parent];
    poses[i] = pose;
    if (body.axis_count == 1) directions[body.axis] = poses[body.parent].rotation * segments[i].axis;
    for (std::size_t k = 0; body.axis_count > 1 && k < 3; ++k) directions[body.axis + k] = pose.rotation.column(k);
  }
  return placement_;
}

template class Mechanism<double>;
template class Mechanism<Jet>;
template class Mechanism<Var>;

}  // namespace saltus::multibody
