// What optimize does for variables that are grids.
#pragma once

#include <saltus/scene.hpp>
#include <vector>

#include "jobs/solve/minimize.hpp"

namespace saltus::inline jobs {

bool is_grid(const Quantity& variable);

/// `function` plus `smoothness` times the sum, over all pairs of neighbouring cells, of the squared difference between
/// their changes since `start`. With square cells that is the integral of |gradient|^2, whatever the resolution.
Differentiable with_smoothness(Differentiable function, const std::vector<Quantity>& variables, Point start,
                               double smoothness);

/// L-BFGS on a Pyramid for the change of each grid: broad features settle first, and details follow. Every trial is
/// a rollout on the full grid, since a chaotic motion found on a coarse grid does not carry over to a finer one.
void minimize_coarse_to_fine(const Differentiable& function, const std::vector<Quantity>& variables, const Space& space,
                             Search& search);

}  // namespace saltus::inline jobs
