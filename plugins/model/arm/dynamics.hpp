// The equations of motion of a tree of bodies:  M(q) a + c(q, v) = force.
//
// c comes from the recursive Newton-Euler algorithm, and M is inverted by the articulated-body recursion, so both take
// a time linear in the number of joints. All spatial quantities are in the base's frame, which spares the transforms
// between bodies. Mimic joints tie branches together, so with them M is formed and factored as a dense matrix.
#pragma once

#include <span>
#include <vector>

#include "tree.hpp"

namespace saltus::arm {

/// What is constant of a body during a rollout.
template <class T>
struct Segment {
  Vec3<T> offset;      ///< Of its origin when its joint is at zero, in its parent's frame.
  Vec3<T> axis;        ///< Of its joint; the same in its own frame and in its parent's.
  Inertia<T> inertia;  ///< In its own frame.
};

template <class T>
struct Mechanism {
  const Tree* tree = nullptr;
  std::vector<Segment<T>> segments;  ///< One for each body.
  std::vector<T> armature;           ///< One for each coordinate.
  Vec3<T> gravity;                   ///< In the base's frame.
  bool simplified = false;           ///< M is only its diagonal, and c only gravity.
};

/// A joint's velocity or acceleration, from that of its coordinate. Saves a node on the tape where they are equal.
template <class T>
T geared(const Body& body, const T& rate) {
  return body.multiplier == 1.0 ? rate : body.multiplier * rate;
}

/// Where a body is, given where its parent is.
template <class T>
Pose<T> hang(const Pose<T>& parent, const Body& body, const Segment<T>& segment, const T& coordinate) {
  const T position = geared(body, coordinate) + body.offset;
  if (body.slides) return {parent.rotation, parent * (segment.offset + position * segment.axis)};
  return {parent.rotation * rotation_about(segment.axis, position), parent * segment.offset};
}

/// Call place(), and then any of the rest.
template <class T>
class Dynamics {
 public:
  using Numbers = std::span<const T>;

  /// A body at the current q.
  struct Placed {
    Spatial<T> axis;  ///< Its joint's motion at unit rate.
    Inertia<T> inertia;
    Spatial<T> gain;  ///< The force that its parent feels when its joint is driven by a unit force.
  };
  /// All that place() and factor() compute.
  struct Factors {
    std::vector<Placed> bodies;
    std::vector<T> inverse_pivots;  ///< 1 / D of M = L D L^T, by coordinate.
    std::vector<T> lower;           ///< L, row by row; only with mimic joints.
  };
  /// A body as inverse() leaves it.
  struct Moving {
    Spatial<T> velocity, acceleration;
    Spatial<T> force;  ///< Through its joint.
  };

  /// Keeps a reference.
  void reset(const Mechanism<T>& mechanism);
  void place(Numbers q);
  /// Adds to the diagonal of M, until the next call. Empty is zero.
  void add_inertia(Numbers added);

  /// a = M^-1 (force - c)
  void accelerate(Numbers v, Numbers force, std::span<T> a);
  /// force = M a + c, but for armature. An empty v or a is zero.
  void inverse(Numbers v, Numbers a, const Vec3<T>& gravity, std::span<T> force);
  /// x = M^-1 x
  void solve(std::span<T> x);
  void inverse_mass(std::span<T> out);
  T kinetic_energy(Numbers v);
  /// Of the bodies from `first` on.
  Inertia<T> total_inertia(std::size_t first) const;

  const Factors& factor();
  const std::vector<Placed>& placed() const { return factors_.bodies; }
  const std::vector<Moving>& moving() const { return moving_; }
  /// For factors that were saved, in place of place() and factor(). Fill what it returns.
  Factors& restore();

 private:
  void factor_articulated();
  void gather_mass_matrix();
  void factor_dense();
  void solve_articulated(std::span<T> x);
  void solve_dense(std::span<T> x) const;

  const Mechanism<T>* mechanism_ = nullptr;
  std::span<const Body> bodies_;
  std::size_t size_ = 0;

  Factors factors_;
  std::vector<double> placed_at_;  // Stages and contact solves often ask again at the same q.
  bool is_placed_ = false, is_factored_ = false;

  std::vector<Pose<T>> poses_;
  std::vector<Moving> moving_;
  std::vector<ArticulatedInertia<T>> articulated_;
  std::vector<Inertia<T>> composite_;
  std::vector<Spatial<T>> passed_;
  std::vector<T> scratch_, diagonal_;
};

extern template class Dynamics<double>;
extern template class Dynamics<Jet>;
extern template class Dynamics<Var>;

}  // namespace saltus::arm
