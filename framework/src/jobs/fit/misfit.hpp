// The mean loss over recordings as a sum of squares, with one term for each. Every member that runs rollouts shares
// them over threads and ranks, so all ranks must call it together.
#pragma once

#include <memory>
#include <saltus/recording.hpp>
#include <vector>

#include "formats/recording/handling.hpp"
#include "jobs/fit/initial_state.hpp"
#include "jobs/solve/linearize.hpp"
#include "rollout/objective.hpp"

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
  Slopes slopes = Slopes::jets;

  /// Appends one recording's state to `states`, `space` and `start`.
  void add_state(InitialState state);
};

class Misfit {
 public:
  /// Over the first `share` of each recording, with steps up to `coarsening` times the scene's.
  Misfit(const FitProblem& problem, double share, long coarsening);

  /// `widths`, if given, holds a step for each shared number, and its column is the secant across that step.
  std::vector<Linearization> terms(const Point& x, bool derivatives, const std::vector<double>& widths = {});
  SumOfSquares squares(std::vector<double> widths = {});
  /// Infinite where a rollout fails.
  double loss(const Point& x);

  /// From now on residuals far beyond this size count little; zero gives plain squares.
  void set_outlier_size(double size) { outlier_size_ = size; }
  /// The size that suits the residuals at x.
  double outlier_size_at(const Point& x);

  /// How far this one's residuals at x are from the other's, as a share of the other's. Infinite if a rollout fails.
  double disagreement(Misfit& other, const Point& x);

  long evaluations() const { return evaluations_; }

 private:
  std::shared_ptr<Objective> objective(std::size_t index, const Point& first_point);
  Residuals residuals(std::size_t index, const Point& x, Slopes slopes, const std::vector<double>& widths = {});
  /// Turns a residual of the mean over rows into that of one row.
  double row_scale(std::size_t index) const;
  void discount_outliers(std::size_t index, Residuals& residuals, double& loss) const;
  template <class X>
  std::vector<X> part_of(std::size_t index, const std::vector<X>& all) const;

  const FitProblem& problem_;
  Scene scene_;
  double share_, outlier_size_ = 0;
  std::vector<std::size_t> first_own_;
  std::vector<std::shared_ptr<Objective>> objectives_;
  long evaluations_ = 0;
};

}  // namespace saltus::inline jobs
