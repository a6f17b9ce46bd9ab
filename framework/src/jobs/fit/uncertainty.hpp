// How well the recordings and the priors determine a fit's variables.
#pragma once

#include <vector>

#include "jobs/fit/evidence.hpp"

namespace saltus::inline jobs {

struct UncertaintySettings {
  std::vector<bool> fixed;        ///< By its bounds, for each shared number.
  std::vector<double> size;       ///< A large change of each.
  std::vector<double> deviation;  ///< Of each one's prior; infinite if it has none.
  double prior_weight = 0;
  double rounding = 0;  ///< A large change that moves the residuals by less than this has no effect.
  double ripple = 0;    ///< The search cannot tell losses apart that are within this.
  /// Changes of the shared numbers that must lie within one standard error.
  std::vector<std::vector<double>> least_errors;
};

struct Uncertainty {
  struct Combination {
    std::vector<std::pair<std::size_t, double>> terms;  ///< A number and its coefficient, which is 1 for the first.
    double standard_error = 0;
  };

  /// Row-major. A number that neither data nor priors determine has an infinite variance, and NaN beside it.
  std::vector<double> covariance;
  std::vector<double> standard_error;
  /// A basis of what the recordings determine, with as many members as the Jacobian's rank.
  std::vector<Combination> determined;
  /// Sets of numbers that some common change leaves the residuals the same for.
  std::vector<std::vector<std::size_t>> undetermined;
  /// The share of the residuals' squares that persists from row to row.
  double persistent_share = 0;
  /// The largest factor by which that widens a standard error.
  double widening = 1;
};

Uncertainty estimate_uncertainty(const std::vector<Evidence>& evidence, const UncertaintySettings& settings);

}  // namespace saltus::inline jobs
