// The one place where a job runs Ceres. It counts a Search's iterations and obeys its stop. The functions record their
// own evaluations, since Ceres hands back its starting point when a kink ends it.
//
// Both solvers work in steps from a start of zero, which the caller has scaled so that a step of 1 is a large one.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "jobs/solve/minimize.hpp"

namespace saltus::inline jobs {

struct Iteration {
  int index = 0;          ///< From 1.
  bool accepted = false;  ///< The step lowered the cost.
  double step_norm = 0;   ///< Infinite if Ceres found no step.
  double cost_change = 0;
  double damping = 0;  ///< Of Levenberg-Marquardt's next step: one over the trust region's radius.
};

/// Asked after each iteration; true ends the solve.
using Referee = std::function<bool(const Iteration&)>;

struct LineSearchProblem {
  std::size_t size = 0;
  /// False rejects the point.
  std::function<bool(std::span<const double> steps, double& cost, std::span<double> gradient)> evaluate;
};

/// L-BFGS.
void solve(const LineSearchProblem& problem, const Referee& referee, Search& search);

struct TrustRegionProblem {
  Sparsity sparsity;
  std::vector<double> lowest, highest;  ///< Of each step.
  /// Every term at once, so that they can run in parallel. None rejects the point.
  std::function<std::vector<Linearization>(std::span<const double> steps, bool derivatives)> evaluate;
  double first_loss = 0;
};

/// Levenberg-Marquardt on a SumOfSquares, whose first block is that of the shared numbers if it `has_shared`.
void solve_dense(const TrustRegionProblem& problem, bool has_shared, const Patience& patience, const Referee& referee,
                 Search& search);
/// Levenberg's method, whose damping is the same for all numbers.
void solve_sparse(const TrustRegionProblem& problem, const Patience& patience, const Referee& referee, Search& search);

/// What libsaltus_ceres.so exports: the three above, without a Search.
struct CeresSolvers {
  void (*line_search)(const LineSearchProblem&, const Referee&);
  void (*dense)(const TrustRegionProblem&, bool has_shared, const Patience&, const Referee&);
  void (*sparse)(const TrustRegionProblem&, const Patience&, const Referee&);
};

}  // namespace saltus::inline jobs
