// What a fit's Jacobian says about how well the data determine each number.
#pragma once

#include <vector>

#include "jobs/solve/minimize.hpp"

namespace saltus::inline jobs {

struct Uncertainty {
  std::vector<double> standard_error;  ///< Of each shared number; infinite if it is not determined.
  /// Sets of shared numbers that some common change leaves the residuals the same for.
  std::vector<std::vector<std::size_t>> undetermined;
};

/// Each term's own numbers count as unknown too. `stretch` is a large change of each shared number, and one that moves
/// the residuals by less than `rounding` has no effect. The search cannot tell losses apart that are within `ripple`.
Uncertainty estimate_uncertainty(const std::vector<Linearization>& terms, const std::vector<double>& stretch,
                                 double rounding, double ripple);

}  // namespace saltus::inline jobs
