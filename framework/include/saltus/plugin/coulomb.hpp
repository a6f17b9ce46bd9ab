// Solves all contacts of a problem together, to convergence, and differentiates the solution implicitly.
//
// With u+ = u + W p and y = u+_n + restitution * min(u_n, 0), each contact has
//   0 <= p_n  perp  y >= 0,     |p_t| <= friction * p_n,     p_t = -friction * p_n * u+_t / |u+_t| where it slips
// and each bounded row has |p| <= bound * duration, against u+ where it slips. Redundant contacts take the impulses
// of least norm. A law of your own can change the contacts' numbers and then call this, as examples/poisson does.
#pragma once

#include <memory>
#include <saltus/plugin/law.hpp>
#include <saltus/plugin/parameters.hpp>

namespace saltus {

enum class Cone {
  exact,    ///< Coulomb's law, as above.
  relaxed,  ///< Anitescu's convex problem: y - friction * |u+_t| takes the place of y, so slip pushes shapes apart.
};

template <class T>
class SALTUS_API CoulombSolver {
 public:
  explicit CoulombSolver(Cone cone = Cone::exact);
  ~CoulombSolver();

  /// Offers the two settings below in the plugin's table.
  void declare(Parameters<T>& parameters);
  /// Sets one impulse for each row. A solve that does not converge warns, and gives the best impulses it found.
  void solve(ContactProblem<T>& problem, std::span<T> impulses);

  int iterations = 500;  ///< The most Newton steps in one solve.
  bool warm_start = true;

 private:
  struct Work;
  std::unique_ptr<Work> work_;
};

extern template class CoulombSolver<double>;
extern template class CoulombSolver<Jet>;
extern template class SALTUS_API CoulombSolver<Var>;

}  // namespace saltus
