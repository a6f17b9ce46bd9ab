// How long a step may be for springs and dampers.
#pragma once

#include <numeric>
#include <saltus/plugin/model.hpp>
#include <vector>

namespace saltus {

/// Solves h damping / 2 + h^2 stiffness / 4 = 1, for one mode's damping and stiffness per unit mass.
inline double step_of_mode(double stiffness, double damping) {
  return 4.0 / (damping + std::sqrt(damping * damping + 4.0 * stiffness));
}

/// A spring beside an implicit damper is stable up to this step, whatever the mass.
inline double step_of_damped_spring(double stiffness, double damping) {
  return stiffness > 0.0 ? damping / stiffness : std::numeric_limits<double>::infinity();
}

/// The largest eigenvalue of M^-1 diag(gains), by power iteration on its symmetric form.
template <class T>
double fastest_rate(const std::vector<T>& inverse_mass, std::span<const double> gains) {
  const std::size_t size = gains.size();
  constexpr int iterations = 30;
  std::vector<double> roots(size), x(size), next(size);
  for (std::size_t k = 0; k < size; ++k) {
    roots[k] = std::sqrt(gains[k]);
    x[k] = std::cos(2.4 * static_cast<double>(k));  // No symmetry of a robot makes this miss a mode.
  }
  double rate = 0.0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (std::size_t row = 0; row < size; ++row) {
      next[row] = 0.0;
      for (std::size_t k = 0; k < size; ++k)
        next[row] += roots[row] * value(inverse_mass[row * size + k]) * roots[k] * x[k];
    }
    rate = std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
    if (!(rate > 0.0)) return 0.0;
    for (std::size_t k = 0; k < size; ++k) x[k] = next[k] / rate;
  }
  return rate;
}

/// For a spring on each velocity of a block.
template <class T>
double longest_stable_step(Coupling<T>& state, std::size_t model, Block block, std::span<const double> stiffness) {
  std::vector<T> inverse_mass(block.count * block.count);
  state.inverse_mass(model, block, inverse_mass);
  return step_of_mode(fastest_rate(inverse_mass, stiffness), 0.0);
}

}  // namespace saltus
