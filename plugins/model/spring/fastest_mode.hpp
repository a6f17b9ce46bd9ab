// The longest step at which an explicit integrator keeps a network of springs stable.
#pragma once

#include <span>

#include "law.hpp"
#include "network.hpp"

namespace saltus::spring {

/// A particle or an anchor.
struct PointMass {
  Vec3<double> position;
  double inverse_mass = 0;  ///< Zero if it cannot move.
};

/// In seconds. Linearised about these positions, a step h is stable while M - h C / 2 - h^2 K / 4 is positive.
/// If a quick bound shows that `step` is stable it returns that bound; otherwise it finds the limit to a few percent.
double longest_stable_step(std::span<const PointMass> points, std::span<const Ends> springs,
                           std::span<const Law<double>> laws, double step);

}  // namespace saltus::spring
