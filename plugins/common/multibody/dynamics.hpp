// The equations of motion of a forest of bodies:  M(q) a + c(q, v) = force.
//
// c comes from the recursive Newton-Euler algorithm. All spatial quantities are in world axes, which spares the
// transforms between bodies.
#pragma once

#include "multibody/mass_factors.hpp"

namespace saltus::multibody {

template <class T>
struct Moving {
  Spatial<T> velocity, acceleration;
  Spatial<T> force;  ///< That this motion takes.
};

/// The outward pass of Newton-Euler: sets each body's. An empty v or a is zero.
template <class T>
void move_bodies(const Tree& tree, const Factors<T>& factors, std::span<const T> v, std::span<const T> a,
                 const Vec3<T>& gravity, Moving<T>* moving);

/// Call place(), and then any of the rest. Stages and contact solves often ask again with the same, which is free.
/// The recursions are flattened, since GCC would leave their cross products as calls.
template <class T>
class Dynamics {
 public:
  using Numbers = std::span<const T>;

  /// Keeps a reference.
  void reset(const Mechanism<T>& mechanism);
  /// `added` is on the diagonal of M, beside the armature. Empty is zero.
  [[gnu::flatten]] void place(Numbers q, Numbers added = {});

  /// a = M^-1 (force - c). `a` may be `force`.
  void accelerate(Numbers v, Numbers force, std::span<T> a);
  /// force = M a + c, but for armature. An empty v or a is zero.
  [[gnu::flatten]] void inverse(Numbers v, Numbers a, const Vec3<T>& gravity, std::span<T> force);
  /// x = M^-1 x, for the velocities of one group, or of all(). x may be several such vectors.
  template <class X>
  void solve(const Group& group, std::span<X> x) {
    mass_.pattern.solve(factor(), group, x);
  }
  T kinetic_energy(Numbers v);

  const Group& all() const { return all_; }
  const MassPattern& pattern() const { return mass_.pattern; }
  const Factors<T>& factor();
  /// Only its inertias and axes are sure to be current.
  const Factors<T>& placed() const { return factors_; }
  const std::vector<Pose<T>>& poses() const { return *poses_; }
  /// After accelerate(): the bodies at a = 0, in a world that is lifted in place of gravity.
  const std::vector<Moving<T>>& moving() const { return moving_; }

 private:
  const Mechanism<T>* mechanism_ = nullptr;
  Group all_;
  MassFactors<T> mass_;
  Factors<T> factors_;

  std::uint64_t placement_ = 0;  ///< The count of the one that all here is of.
  bool is_factored_ = false, has_bias_ = false;
  std::vector<T> added_, moved_at_, bias_;

  const std::vector<Pose<T>>* poses_ = nullptr;
  std::vector<Inertia<T>> inertias_;
  std::vector<Spatial<T>> axes_;
  std::vector<Moving<T>> moving_;
};

extern template class Dynamics<double>;
extern template class Dynamics<Jet>;
extern template class Dynamics<Var>;

}  // namespace saltus::multibody
