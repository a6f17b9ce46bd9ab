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

  /// Leaves the best impulses and their modes in the problem's state. It starts from those that are there only where
  /// Newton steps cost so much that they are rationed. So a small problem's solution follows from its numbers alone.
  /// With `is_warm` it always does.
  Accuracy solve(int most_steps, bool is_warm = false);
  /// The share of its Newton steps that a problem with this CoulombProblem::Connectivity::envelope may take.
  static double affordable_share(std::size_t contacts, double envelope);
  /// A few exact steps, from the guess that all contacts are closed and all that can stick do. Contacts that last
  /// mostly need one. False if that has not solved it.
  bool solve_from_closed();
  /// Regularises the problem as the derivative of such a solution needs.
  void regularise_for(Accuracy accuracy);

 private:
  struct Part;

  Accuracy solve_connected(int most_steps, bool is_warm);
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
  std::shared_ptr<Part> part_;  ///< Solves each set of contacts that nothing ties to the others.
  std::vector<std::size_t> order_, ends_;
  std::vector<SolvedContact> reached_, best_;
  double best_error_ = 0;
  double speed_ = 0;  ///< The scale of y's terms, and so of its rounding.
  double load_ = 0;   ///< The projected normal impulse of the latest contact with a normal.
  bool modes_changed_ = false;
  int steps_left_ = 0;
};

}  // namespace saltus::inline constraint
