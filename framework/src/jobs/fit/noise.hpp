// How large a series' noise is, and how long it persists.
#pragma once

#include <saltus/error.hpp>
#include <span>

namespace saltus::inline jobs {

/// The standard deviation of the noise on a series that is otherwise smooth but for a few jumps. If the first number
/// stands out from that noise, it is by how much. NaN was not measured. Zero for a series too short to tell.
SALTUS_API double noise_of_first(std::span<const double> series);

/// Residuals as white noise plus a first-order autoregression, whose covariance k rows apart is
/// persistent * correlation^k.
struct ErrorModel {
  double white = 0, persistent = 0;  ///< Variances.
  double correlation = 0;

  /// n times the variance of the mean of n rows, for large n.
  double long_run_variance() const { return white + persistent * (1 + correlation) / (1 - correlation); }
};

/// Nothing persists unless the means of blocks of rows scatter more than white noise lets them.
SALTUS_API ErrorModel model_errors(std::span<const double> residuals);

}  // namespace saltus::inline jobs
