// The equations of motion of a forest of bodies:  M(q) a + c(q, v) = force.
//
// c comes from the recursive Newton-Euler algorithm, and M is inverted by the articulated-body recursion, so both take
// a time linear in the number of joints. All spatial quantities are in world axes, which spares the transforms
// between bodies. Mimic joints tie branches together, so with them M is formed and factored as a dense matrix.
#pragma once

#include <span>
#include <vector>

#include "multibody/mechanism.hpp"

namespace saltus::multibody {

/// Call place(), and then any of the rest.
/// The recursions are flattened, since GCC would leave their cross products as calls.
template <class T>
class Dynamics {
 public:
  using Numbers = std::span<const T>;

  /// One direction of motion at the current q.
  struct Axis {
    Spatial<T> motion;  ///< At unit rate.
    Spatial<T> gain;    ///< The force that is passed back when a unit force drives it.
  };
  /// All that place() and factor() compute, but the poses.
  struct Factors {
    std::vector<Inertia<T>> inertias;  ///< By body.
    std::vector<Axis> axes;
    std::vector<T> inverse_pivots;  ///< 1 / D of M = L D L^T, by velocity.
    std::vector<T> lower;           ///< L, row by row; only with mimic joints.
  };
  /// A body as inverse() leaves it.
  struct Moving {
    Spatial<T> velocity, acceleration;
    Spatial<T> force;  ///< Through its joint.
  };

  /// Keeps a reference.
  void reset(const Mechanism<T>& mechanism);
  /// `added` is on the diagonal of M, beside the armature. Empty is zero.
  [[gnu::flatten]] void place(Numbers q, Numbers added = {});

  /// a = M^-1 (force - c)
  void accelerate(Numbers v, Numbers force, std::span<T> a);
  /// force = M a + c, but for armature. An empty v or a is zero.
  [[gnu::flatten]] void inverse(Numbers v, Numbers a, const Vec3<T>& gravity, std::span<T> force);
  /// x = M^-1 x, for the velocities of one group, or of all(). x may be several such vectors.
  void solve(const Group& group, std::span<T> x);
  T kinetic_energy(Numbers v);

  const Group& all() const { return all_; }
  const Factors& factor();
  const Factors& placed() const { return factors_; }
  const std::vector<Pose<T>>& poses() const { return poses_; }
  const std::vector<Moving>& moving() const { return moving_; }
  /// For factors that were saved, in place of place() and factor(). Fill what it returns.
  Factors& restore();

 private:
  bool is_dense() const { return mechanism_->simplified || mechanism_->tree->has_mimic(); }
  Spatial<T> joint_motion(const Body& body, Numbers rates) const;
  [[gnu::flatten]] void factor_articulated();
  void gather_mass_matrix();
  void add_mass_entries(std::size_t index, std::size_t k, const Spatial<T>& force);
  void factor_dense();
  void solve_dense(std::span<T> x) const;

  const Mechanism<T>* mechanism_ = nullptr;
  std::span<const Body> bodies_;
  std::size_t size_ = 0;
  Group all_;

  Factors factors_;
  std::vector<T> placed_at_, added_;  // Stages and contact solves often ask again with the same.
  bool is_placed_ = false, is_factored_ = false;

  std::vector<Pose<T>> poses_;
  std::vector<Moving> moving_;
  std::vector<ArticulatedInertia<T>> articulated_;
  std::vector<Inertia<T>> composite_;
  std::vector<Spatial<T>> passed_;
  std::vector<T> diagonal_;
};

extern template class Dynamics<double>;
extern template class Dynamics<Jet>;
extern template class Dynamics<Var>;

}  // namespace saltus::multibody
