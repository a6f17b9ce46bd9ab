// Removes overlaps, joints past their limits and open loops, by the least change of positions in the metric of the
// mass matrix at the given pose. Velocities stay as they are.
#pragma once

#include <saltus/plugin/coulomb.hpp>

#include "constraint/coulomb_sweeps.hpp"
#include "engine/island.hpp"

namespace saltus::inline engine {

template <class T>
class Feasibility {
 public:
  Feasibility(Island<T>& island, Notes& notes) : island_(island), notes_(notes) {}

  /// Returns whether it moved anything. At the start of a rollout it also tells the user, refuses what looks like a
  /// typing mistake, and removes any velocity that breaks an equality.
  bool restore(bool at_start);

 private:
  bool counts(const Contact<T>& contact) const;
  bool find_violation(bool at_start);
  void report(const Contact<T>& contact);
  void list_constraints(std::vector<ContactId>& ids);
  /// One step of sequential quadratic programming. Returns whether another is needed.
  bool improve();
  /// Once, and approximately, over the contacts that find_violation() has measured.
  void relax_pile();
  void keep_constraints(std::vector<ContactId>& ids) const;
  Problem<T>& pose();
  void displace(Problem<T>& problem);
  void stop_equalities();

  Island<T>& island_;
  Notes& notes_;
  CoulombSweeps sweeps_;
  CoulombSolver<T> solver_;
  std::vector<ContactId> ids_, found_, parting_;
  std::vector<Contact<T>> measured_;
  std::vector<T> amounts_;
  std::vector<double> gaps_before_;
};

}  // namespace saltus::inline engine
