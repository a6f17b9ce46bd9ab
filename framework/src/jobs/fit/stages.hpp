// The search of a fit: short horizons before long ones, coarse steps before fine ones, several starts before one,
// and strong priors before weak ones.
#pragma once

#include <cstdint>

#include "jobs/fit/misfit.hpp"
#include "jobs/solve/outcome.hpp"

namespace saltus::inline jobs {

struct StageSettings {
  long starts = 1;
  long iterations = 0;  ///< Of each descent.
  double spread = 0;
  std::uint64_t seed = 0;
  bool robust = false;
};

struct Staged {
  Outcome outcome;
  /// Of each recording at the outcome. Where the loss is rough its derivatives are secants, which show the valley and
  /// not the ripples in it. Empty if the search was interrupted or has no derivative there.
  std::vector<Evidence> evidence;
  bool rough = false;
  double ripple = 0;                ///< How much a rough loss varies between points that are nearly the same.
  std::vector<Point> least_errors;  ///< As in UncertaintySettings, from the other local minima that were found.
};

/// `whole` is the problem itself: all rows, at the scene's step. It is left with the priors' last weights.
/// All ranks must call this together.
Staged search_in_stages(const FitProblem& problem, Misfit& whole, const StageSettings& settings, Watch& watch);

}  // namespace saltus::inline jobs
