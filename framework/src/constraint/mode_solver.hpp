// The solvers in doubles, on a ContactProblem of any scalar. A solution is differentiated implicitly, in its modes.
#pragma once

#include "constraint/coulomb_newton.hpp"

namespace saltus::inline constraint {

template <class T>
class ModeSolver {
 public:
  /// For each contact that slips already, the direction of its friction, and zero for the others. May be empty.
  using Directions = std::span<const Vec3<T>>;

  CoulombProblem plain;
  ModeSystem system{plain};
  CoulombNewton newton{plain, system};
  bool has_small_impulses = false;  ///< Then W counts as a constant in their derivative.

  /// Reads the problem's values into `plain`, and leaves its state.
  void pose(ContactProblem<T>& problem, Directions directions = {});
  /// Solves the problem in the modes of `plain.state`, whatever their conditions say. False if they have no solution.
  bool solve_in_modes(ContactProblem<T>& problem, Directions directions, std::span<T> impulses);
  /// After that, with its factors, where only the contacts' velocities and the duration have changed.
  void solve_again(ContactProblem<T>& problem, Directions directions, std::span<T> impulses);
  /// Sets `impulses` to those of `plain.state`, with the derivative that its modes give them. False if they have none.
  bool differentiate(ContactProblem<T>& problem, Accuracy accuracy, std::span<T> impulses);
  void copy_values(const ContactProblem<T>& problem, std::span<T> impulses) const;

 private:
  void lift(ContactProblem<T>& problem, Directions directions, std::span<T> impulses);
  void expand(const ContactProblem<T>& problem, Directions directions, std::span<T> impulses) const;
  void evaluate_equations(ContactProblem<T>& problem, std::span<const T> impulses);
  void evaluate_least_norm(ContactProblem<T>& problem);

  std::vector<SolvedContact> logged_;
  std::vector<T> unknowns_, response_, residual_, multipliers_;
};

}  // namespace saltus::inline constraint
