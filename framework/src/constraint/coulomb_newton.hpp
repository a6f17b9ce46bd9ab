// Finds the modes of a Coulomb problem, by Newton's method.
//
// The impulses p solve p = project(p - y / mobility), where `project` is onto each contact's cone (Alart and Curnier).
// The projection sorts contacts into modes, and a Newton step solves their linear problem. A slight softness keeps
// that regular during the search, and the last solve is without it.
#pragma once

#include "constraint/mode_system.hpp"

namespace saltus::inline constraint {

enum class Accuracy : char {
  exact,
  soft,    ///< Converged, but only with the softness.
  failed,  ///< The best that was found.
};

class CoulombNewton {
 public:
  CoulombNewton(CoulombProblem& problem, ModeSystem& system) : problem_(problem), system_(system) {}

  /// Whether Newton steps on the posed problem cost so much that they are rationed.
  bool is_large() { return rationing() < 1.0; }
  /// Starts from the impulses in the problem's state, and leaves the best and their modes there.
  Accuracy solve(int most_steps);
  /// Regularises the problem as the derivative of such a solution needs.
  void regularise_for(Accuracy accuracy);

 private:
  double rationing();
  bool is_regular() const;
  Vec3<double> project(std::size_t contact, const Vec3<double>& velocity, double normal_mass, double surface_mass);
  double classify();
  bool converge(int most_steps, double tolerance);
  void sweep(int count);
  void remember_if_best();
  bool relax(bool follow, int most_steps);
  bool start_closed();
  bool search();
  bool remove_softness();

  CoulombProblem& problem_;
  ModeSystem& system_;
  std::vector<SolvedContact> reached_, best_;
  double best_error_ = 0;
  double speed_ = 0;  ///< The scale of y's terms, and so of its rounding.
  double load_ = 0;   ///< The projected normal impulse of the latest contact with a normal.
  bool modes_changed_ = false;
  int steps_left_ = 0;
};

}  // namespace saltus::inline constraint
