// An Objective's residuals and their Jacobian, and their reduction to a few rows.
#pragma once

#include "jobs/solve/minimize.hpp"
#include "rollout/objective.hpp"

namespace saltus::inline jobs {

struct Residuals {
  std::vector<double> values;
  std::vector<double> jacobian;       ///< One row for each value; empty without derivatives.
  std::vector<std::size_t> channels;  ///< As Objective::channels(); filled only by a fit.

  void scale(double factor) {
    for (double& number : values) number *= factor;
    for (double& number : jacobian) number *= factor;
  }
};

enum class Derivatives { none, jets, differences };

/// Jets run through the plugins inside Ceres' automatic differentiation. Only the first `varied` numbers get
/// derivatives. Throws as the Objective does.
Residuals evaluate_residuals(Objective& objective, const Space& space, const Point& x, Derivatives how,
                             std::size_t varied);

/// Replaces the first columns by central differences, each across its own step either way, or up to a bound.
void take_secants(Objective& objective, const Space& space, const Point& x, const std::vector<double>& steps,
                  Residuals& out);

/// The same least-squares problem in `variables` rows.
Linearization reduce(const Residuals& residuals, std::size_t variables);

}  // namespace saltus::inline jobs
