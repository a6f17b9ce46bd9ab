// The mean loss over recordings as a sum of squares, with one term for each and a last one for the priors. Every member
// that runs rollouts shares them over threads and ranks, so all ranks must call it together.
#pragma once

#include <memory>
#include <vector>

#include "formats/recording/handling.hpp"
#include "jobs/fit/evidence.hpp"
#include "jobs/fit/problem.hpp"
#include "rollout/objective.hpp"

namespace saltus::inline jobs {

/// The residual that a number has when it is one standard deviation from its guess. A Gaussian prior's is the noise of
/// the other residuals.
struct PriorWeights {
  double stated = 0;
  /// For a variable without a prior, in units of its size. Its residual grows only as a logarithm, so that it yields
  /// to any data, and holds what they do not determine at its guess.
  double weak = 0;
};

struct ResidualNoise {
  double loss = 0;        ///< Without the priors.
  double white_loss = 0;  ///< The part of it that no model could explain.
  double deviation = 0;   ///< Of white noise that would disturb the fit as much as these residuals do.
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
  /// The part of that which needs no rollout.
  double prior_loss(const Point& x) const;
  ResidualNoise noise_at(const Point& x);
  std::vector<Evidence> evidence_at(const Point& x, const std::vector<double>& widths);

  PriorWeights weights;
  /// Residuals far beyond this size count little; zero gives plain squares.
  double outlier_size = 0;
  /// If false, measured states get no derivatives, which keeps them where they are and saves their rollouts.
  bool moves_measured_states = true;

  /// The size of an outlier that suits the residuals at x.
  double outlier_size_at(const Point& x);
  /// How far this one's residuals at x are from the other's, as a share of the other's. Infinite if a rollout fails.
  double disagreement(Misfit& other, const Point& x);

  long evaluations() const { return evaluations_; }

 private:
  std::shared_ptr<Objective> objective(std::size_t index, const Point& first_point);
  Residuals residuals(std::size_t index, const Point& x, Derivatives derivatives,
                      const std::vector<double>& widths = {});
  /// Their share in the mean over recordings, with outliers discounted. `loss` gets what they cost.
  Residuals weighted(std::size_t index, const Point& x, bool derivatives, const std::vector<double>& widths,
                     double& loss);
  /// With its derivative.
  std::pair<double, double> prior_residual(const Point& x, std::size_t i) const;
  /// Appends a row for the prior of each of a term's numbers from `first_column` on. Gives what they cost.
  double add_priors(const Point& x, std::size_t first, std::size_t first_column, std::size_t width, bool derivatives,
                    Residuals& residuals) const;
  /// Turns a residual of the mean over rows into that of one row.
  double row_scale(std::size_t index) const;
  std::size_t width_of(std::size_t index) const { return problem_.shared + problem_.states[index].guess.size(); }
  template <class X>
  std::vector<X> part_of(std::size_t index, const std::vector<X>& all) const;

  const FitProblem& problem_;
  Scene scene_;
  double share_;
  std::vector<std::size_t> first_own_;
  std::vector<std::shared_ptr<Objective>> objectives_;
  long evaluations_ = 0;
};

}  // namespace saltus::inline jobs
