// What a fit looks for.
#pragma once

#include <saltus/fit.hpp>
#include <vector>

#include "jobs/fit/initial_state.hpp"
#include "jobs/fit/real_bodies.hpp"
#include "jobs/solve/linearize.hpp"

namespace saltus::inline jobs {

/// A point of a fit is the variables' numbers, then each recording's estimated initial state.
struct FitProblem {
  Scene scene;
  std::span<const Recording> recordings;
  std::vector<std::string> variables;
  std::size_t shared = 0;  ///< How many numbers the variables hold.
  std::vector<InitialState> states;
  Space space;
  Point start;
  /// For each number, the standard deviation of its prior about `start`; infinite if it has none.
  std::vector<double> deviation;
  RealBodies bodies;
  Derivatives derivatives = Derivatives::jets;
  double rounding = 0;  ///< The size of a residual that is only rounding, or the contact solver's tolerance.
  double motion = 0;    ///< The loss of a prediction that never leaves each recording's first row.

  /// Appends one recording's state to `states`, `space`, `start` and `deviation`.
  void add_state(InitialState state);
  bool is_fixed(std::size_t i) const { return space[i].lower == space[i].upper; }
  /// The path of each shared number.
  std::vector<std::string> names() const;
  /// The shared numbers in the shapes of the variables.
  Values by_path(const std::vector<double>& numbers) const;
};

/// The loss that the sensors' noise alone would leave, in a typical recording.
double loss_of_noise(const FitProblem& problem);
/// In the prediction of the first recording, at a point where that does not diverge.
std::size_t count_impacts(const FitProblem& problem, const Point& x);

/// Throws InputError if the scene, the recordings and the variables do not suit each other.
FitProblem pose_fit(const Scene& scene, const std::vector<Recording>& recordings, const FitOptions& options,
                    const OptimizeSettings& settings, std::vector<std::string>& warnings);

}  // namespace saltus::inline jobs
