// The numbers of a tree of bodies that are constant during a rollout, and where its bodies are.
#pragma once

#include <cstring>

#include "multibody/tree.hpp"

namespace saltus::multibody {

template <class T>
struct Segment {
  Vec3<T> offset;      ///< Of its origin when its joint is at zero, in its parent's frame.
  Vec3<T> axis;        ///< Of a hinge or a slide; the same in its own frame and in its parent's.
  Mat3<T> turn;        ///< Of a ball: its axes when it is at rest, in its parent's.
  Inertia<T> inertia;  ///< In its own frame.
};

/// A frame, on its body.
template <class T>
struct Mount {
  std::size_t body = 0;
  Pose<T> pose;
};

/// Where the bodies are at one q, in world axes.
template <class T>
struct Placement {
  std::vector<Pose<T>> poses;       ///< From the origin of their tree; see Body::carries_tree.
  std::vector<Vec3<T>> origins;     ///< By body: where that is.
  std::vector<Vec3<T>> directions;  ///< By axis.
  std::uint64_t count = 0;          ///< Grows whenever they are placed anew.
};

template <class T>
class Mechanism {
 public:
  const Tree* tree = nullptr;
  std::vector<Segment<T>> segments;  ///< One for each body.
  std::vector<T> armature;           ///< One for each velocity.
  Vec3<T> gravity;
  bool simplified = false;  ///< M is only its diagonal, and c only gravity.

  /// The frames and the dynamics ask for the same q in turn, so the latest answer is kept.
  const Placement<T>& place(std::span<const T> q) const;
  /// After the segments have changed.
  void forget_placement() const { placement_.poses.clear(); }

 private:
  mutable Placement<T> placement_;
  mutable std::vector<T> placed_at_;
};

extern template class Mechanism<double>;
extern template class Mechanism<Jet>;
extern template class Mechanism<Var>;

/// Makes `kept` a copy of `numbers`, and says whether it already was. The tape reuses its slots, so in reverse mode
/// it never is.
template <class T>
bool keep(std::vector<T>& kept, std::span<const T> numbers) {
  bool is_same = false;
  if constexpr (std::is_same_v<T, Jet>) {
    is_same = std::ranges::equal(kept, numbers, [](const Jet& a, const Jet& b) { return a.a == b.a && a.v == b.v; });
  } else if constexpr (!is_differentiated<T>) {
    is_same = kept.size() == numbers.size() &&
              (kept.empty() || std::memcmp(kept.data(), numbers.data(), numbers.size_bytes()) == 0);
  }
  if (!is_same) kept.assign(numbers.begin(), numbers.end());
  return is_same;
}

/// A joint's velocity or acceleration, from that of its coordinate. Saves a node on the tape where they are equal.
template <class T>
T geared(const Body& body, const T& rate) {
  return body.multiplier == 1.0 ? rate : body.multiplier * rate;
}

/// The motion at unit rate along or about a direction through a point.
template <class T>
Spatial<T> unit_motion(const Body& body, const Vec3<T>& along, const Vec3<T>& point) {
  return body.turns() ? Spatial<T>{along, cross(point, along)} : Spatial<T>{{}, along};
}

/// Adds to by_q the gradient by a body's coordinates, given that by a motion along each of its directions.
template <class X>
void add_position_gradient(const Body& body, std::span<const double> q, const Vec3<X>& by_motion, std::span<X> by_q) {
  if (body.kind != Body::Kind::ball) {
    for (std::size_t k = 0; k < body.axis_count; ++k) by_q[body.position + k] += body.multiplier * by_motion[k];
    return;
  }
  // A change dq turns the body by 2 vec(q* dq) / |q|^2, in its own axes.
  const auto [w, v] = quaternion_at(q, body.position);
  const Vec3<X> turn = (2.0 / (w * w + dot(v, v))) * by_motion, gradient = w * turn + cross(v, turn);
  by_q[body.position] -= dot(v, turn);
  for (std::size_t k = 0; k < 3; ++k) by_q[body.position + 1 + k] += gradient[k];
}

template <class X>
bool are_zero(std::span<const X> adjoints) {
  return std::ranges::all_of(adjoints, [](const X& x) { return is_zero(x); });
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
