// A fit's uncertainty, by name and in words.
#pragma once

#include "jobs/fit/problem.hpp"
#include "jobs/fit/uncertainty.hpp"

namespace saltus::inline jobs {

/// Fills in the standard errors, the covariance, what is determined and what is not, and warns of what a user must know
/// before trusting the numbers. `result.loss` must be set.
void state_findings(const FitProblem& problem, const Point& x, const Uncertainty& uncertainty, Fit& result);

}  // namespace saltus::inline jobs
