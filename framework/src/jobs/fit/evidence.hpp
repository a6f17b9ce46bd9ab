// What one recording says about the variables at a fit's solution, and how noisy that is.
#pragma once

#include <vector>

#include "jobs/fit/noise.hpp"
#include "jobs/solve/linearize.hpp"

namespace saltus::inline jobs {

/// One part of the residuals' covariance C, as the fit sees it.
struct Disturbance {
  std::vector<double> on_gradient;  ///< J^T C J
  double total = 0;                 ///< trace(C)
  double absorbed = 0;              ///< The part of `total` that the recording's initial state takes up.
};

/// J has a column for each shared number, less what the recording's initial state can do as well. Matrices are square.
struct Evidence {
  std::vector<double> triangle;  ///< R of J = Q R, row-major.
  std::vector<double> squares;   ///< Of each column as it was before that.
  std::vector<double> gradient;  ///< J^T r
  Disturbance white, persistent;
  std::size_t rows = 0;  ///< How many residuals were measured.

  template <class Self, class Archive>
  static void members(Self& self, Archive& archive) {
    archive(self.triangle, self.squares, self.gradient, self.rows);
    for (auto* part : {&self.white, &self.persistent}) archive(part->on_gradient, part->total, part->absorbed);
  }
};

/// The rows of one measured number over time.
struct Channel {
  std::vector<std::size_t> rows;
  ErrorModel errors;
};

/// Residuals that are exactly zero were not measured, and are left out.
std::vector<Channel> channels_of(const Residuals& residuals);

/// The Jacobian has `shared` columns and then those of the initial state. Rows past the labelled ones are the state's
/// priors, whose noise is `prior_weight`.
Evidence weigh_evidence(const Residuals& residuals, std::size_t shared, double prior_weight);

}  // namespace saltus::inline jobs
