// How a search ended, in a form that ranks can send to each other.
#pragma once

#include <cmath>
#include <functional>

#include "base/distinct.hpp"
#include "jobs/solve/search.hpp"

namespace saltus::inline jobs {

struct Outcome {
  Point x;
  double loss = HUGE_VAL;
  std::vector<double> curve;
  long evaluations = 0;
  Stop stop = Stop::converged;
  std::string failure;
  double violation = HUGE_VAL;  ///< The greatest of any constraint; zero if all hold.
  bool levelled = false;
  /// Empty unless it is asked for: some iterations, and each loss and violation of a run from the best point then.
  std::vector<double> iterations;
  Values losses, violations;

  static Outcome of(const Search& search);
};

/// Runs each task on some rank and thread, and gives every rank all the outcomes.
std::vector<Outcome> share_outcomes(std::size_t count, const std::function<Outcome(std::size_t)>& task);

/// Why a search ended, for a person.
std::string reason_for(Stop stop, long iterations, const std::string& failure);

}  // namespace saltus::inline jobs
