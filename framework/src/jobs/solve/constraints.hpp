// Makes a scene's constraints hold, by the method of multipliers.
#pragma once

#include <cmath>

#include "jobs/solve/worlds.hpp"

namespace saltus::inline jobs {

/// In the unit of the constrained path.
inline constexpr double constraint_tolerance = 1e-6;

/// Names each with its violation.
std::string unmet_constraints(const Result& result);
/// Zero if the scene has no constraints.
double greatest_violation(const Result& result);

/// The penalty's weight at which the constraints' `squares` cost ten times the loss, where both are over 1.
double first_weight(double loss, double squares);
/// Those squares at the best point of a search on the plain loss.
double penalty_at(Worlds& worlds, const Search& search);

/// How a penalty's weight grows from round to round. The multipliers alone converge at a rate that the weight sets.
class PenaltySchedule {
 public:
  /// The factor for the weight, after a round that has ended with this violation.
  double growth_after(double violation);
  /// A higher weight no longer helps.
  bool is_stuck() const { return fruitless_ >= 5; }

 private:
  double violation_ = HUGE_VAL, fall_ = 0;
  int fruitless_ = 0;
};

/// Calls `minimize` on the augmented Lagrangian again and again, with better multipliers each time. It leaves the
/// search at the last point with the scene's own loss there. It gives up once a higher weight no longer helps.
void minimize_with_constraints(Worlds& worlds, const std::function<void()>& minimize, Search& search);

}  // namespace saltus::inline jobs
