// Makes a scene's constraints hold, by the method of multipliers.
#pragma once

#include "jobs/solve/worlds.hpp"

namespace saltus::inline jobs {

/// In the unit of the constrained path.
inline constexpr double constraint_tolerance = 1e-6;

/// Names each with its violation.
std::string unmet_constraints(const Result& result);
/// Zero if the scene has no constraints.
double greatest_violation(const Result& result);

/// Calls `minimize` on the augmented Lagrangian again and again, with better multipliers each time. It leaves the
/// search at the last point with the scene's own loss there. It gives up once a higher weight no longer helps.
void minimize_with_constraints(Worlds& worlds, const std::function<void()>& minimize, Search& search);

}  // namespace saltus::inline jobs
