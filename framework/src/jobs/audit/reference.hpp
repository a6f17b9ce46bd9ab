// The true gradient with respect to one path, from the loss alone.
#pragma once

#include <saltus/audit.hpp>
#include <vector>

#include "jobs/audit/refinement_study.hpp"
#include "jobs/audit/variable.hpp"

namespace saltus::inline jobs {

inline constexpr double audit_tolerance = 0.02;

struct Measurement {
  Direction direction;
  DirectionalDerivative derivative;
};

class Reference {
 public:
  /// Measures at ever finer steps, until it is precise enough to judge `gradient` or the budget is spent.
  Reference(RefinementStudy& study, const AuditedPath& variable, const Numbers& gradient, const AuditOptions& options);

  long refinement() const { return refinement_; }
  /// Along directions that were not measured, it equals the gradient.
  const Numbers& numbers() const { return numbers_; }

  /// How far a gradient is from it. What seeded directions show is scaled up to all that they stand for.
  double distance(const Numbers& gradient) const;
  /// The largest distance of the gradients at three steps in a row. Where an event falls in its step may matter, so
  /// one alone could be near by chance.
  double distance_around(RefinementStudy& study, const std::string& path, long refinement) const;
  /// The largest distance that counts as right.
  double allowance() const;
  /// What distances are relative to: its length, or near a minimum how much that changes close by.
  double scale() const;
  /// Its own error, as a distance.
  double error() const;

  bool is_zero() const { return euclidean_norm(numbers_) <= error() + rounding_; }
  bool is_sure() const { return error() <= 0.05 * precision_scale() + rounding_; }
  /// Finer steps did not make it more precise.
  bool stalled() const { return stalled_; }
  /// The direction with the widest gap between its left and right derivative, if that matters; else null.
  const Measurement* kink() const;
  /// The direction that shows the most: a kink, else the gradient's largest error, else the largest derivative.
  const Measurement& most_informative() const;

 private:
  void measure(RefinementStudy& study, const AuditedPath& variable);
  bool needs_finer_steps(const AuditedPath& variable) const;
  double sum_over(bool seeded, const std::function<double(const Measurement&)>& part) const;
  double precision_scale() const;

  Numbers gradient_, numbers_;
  std::vector<Measurement> measurements_;
  long refinement_ = 1;
  double natural_derivative_ = 0;  ///< That of a loss which is in proportion to the variable.
  double rounding_ = 0;            ///< A derivative too small to mean anything.
  bool stalled_ = false;
};

}  // namespace saltus::inline jobs
