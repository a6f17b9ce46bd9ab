// How a rollout's constraints enter its loss: as the terms of an augmented Lagrangian.
#pragma once

#include <cstddef>
#include <vector>

namespace saltus::inline rollout {

/// A number for each square of one constraint, instant after instant.
struct Misses {
  std::vector<double> numbers;
  std::size_t width = 0;  ///< Of one instant.
};

/// Each number that a constraint limits is moved by its shift, and its squared distance from what is allowed is added
/// to the loss, times `weight`. A shift is the Lagrange multiplier over twice that weight.
struct Penalty {
  double weight = 0;
  std::vector<Misses> shifts;  ///< In the order of the losses and constraints; empty if all are zero.
};

}  // namespace saltus::inline rollout
