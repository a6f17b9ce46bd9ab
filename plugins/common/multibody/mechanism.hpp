// The numbers of a tree of bodies that are constant during a rollout, and how a joint places its body.
#pragma once

#include "multibody/tree.hpp"

namespace saltus::multibody {

template <class T>
struct Segment {
  Vec3<T> offset;      ///< Of its origin when its joint is at zero, in its parent's frame.
  Vec3<T> axis;        ///< Of a hinge or a slide; the same in its own frame and in its parent's.
  Mat3<T> turn;        ///< Of a ball: its axes when it is at rest, in its parent's.
  Inertia<T> inertia;  ///< In its own frame.
};

template <class T>
struct Mechanism {
  const Tree* tree = nullptr;
  std::vector<Segment<T>> segments;  ///< One for each body.
  std::vector<T> armature;           ///< One for each velocity.
  Vec3<T> gravity;
  bool simplified = false;  ///< M is only its diagonal, and c only gravity.
};

/// A joint's velocity or acceleration, from that of its coordinate. Saves a node on the tape where they are equal.
template <class T>
T geared(const Body& body, const T& rate) {
  return body.multiplier == 1.0 ? rate : body.multiplier * rate;
}

/// Where a body is, given where its parent is.
template <class T, class Numbers>
[[gnu::always_inline]] inline Pose<T> hang(const Mat3<T>& rotation, const Vec3<T>& position, const Body& body,
                                           const Segment<T>& segment, const Numbers& q) {
  if (body.kind == Body::Kind::translation) return {{}, vector_at(q, body.position)};
  Pose<T> pose{rotation, segment.offset};
  if (body.kind == Body::Kind::ball) {
    pose.rotation = rotation * (segment.turn * quaternion_at(q, body.position).normalized().matrix());
  } else if (const T travel = geared<T>(body, q[body.position]) + body.offset; body.kind == Body::Kind::hinge) {
    pose.rotation = rotation * rotation_about(segment.axis, travel);
  } else {
    pose.position += travel * segment.axis;
  }
  pose.position = position + rotation * pose.position;
  return pose;
}

/// The direction of a body's k-th velocity, given the axes of its parent and its own.
template <class T>
Vec3<T> direction(const Body& body, const Segment<T>& segment, const Mat3<T>& parent, const Mat3<T>& own,
                  std::size_t k) {
  return body.axis_count == 1 ? parent * segment.axis : own.column(k);
}

/// The motion at unit rate along or about a direction through a point.
template <class T>
Spatial<T> unit_motion(const Body& body, const Vec3<T>& along, const Vec3<T>& point) {
  return body.turns() ? Spatial<T>{along, cross(point, along)} : Spatial<T>{{}, along};
}

/// Adds to by_q the gradient by a body's coordinates, given that by a motion along each of its directions.
inline void add_position_gradient(const Body& body, std::span<const double> q, const Vec3<double>& by_motion,
                                  std::span<double> by_q) {
  if (body.kind != Body::Kind::ball) {
    for (std::size_t k = 0; k < body.axis_count; ++k) by_q[body.position + k] += body.multiplier * by_motion[k];
    return;
  }
  // A change dq turns the body by 2 vec(q* dq) / |q|^2, in its own axes.
  const Quaternion<double> at = quaternion_at(q, body.position);
  const Quaternion<double> gradient = at * Quaternion<double>{0.0, (2.0 / (at.w * at.w + dot(at.v, at.v))) * by_motion};
  by_q[body.position] += gradient.w;
  for (std::size_t k = 0; k < 3; ++k) by_q[body.position + 1 + k] += gradient.v[k];
}

/// Takes the values of numbers, and notes whether any has a derivative.
struct ValueTaker {
  bool varied = false;

  double operator()(const Var& x) {
    varied = varied || !is_constant(x);
    return value(x);
  }
  Vec3<double> operator()(const Vec3<Var>& v) { return {(*this)(v.x), (*this)(v.y), (*this)(v.z)}; }
  Mat3<double> operator()(const Mat3<Var>& m) { return {(*this)(m.x), (*this)(m.y), (*this)(m.z)}; }
};

/// For a vector that the core holds: its numbers side by side, in `room` unless they already are.
template <class T>
std::span<const T> in_a_row(const Vector<T>& numbers, std::vector<T>& room) {
  if constexpr (is_differentiated<T>) {
    room.resize(numbers.size());
    for (std::size_t k = 0; k < room.size(); ++k) room[k] = numbers[k];
    return room;
  } else {
    return numbers.values();
  }
}

}  // namespace saltus::multibody
