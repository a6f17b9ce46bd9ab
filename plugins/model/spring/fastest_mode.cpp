#include "fastest_mode.hpp"

#include <algorithm>
#include <limits>
#include <random>

#include "stable_step.hpp"

namespace saltus::spring {
namespace {

using Point = Vec3<double>;

/// No mode is stiffer than twice all the springs at one point pulling in line (Gershgorin).
double safe_step(std::span<const PointMass> points, std::span<const Ends> springs, std::span<const Law<double>> laws) {
  std::vector<double> stiffness(points.size()), damping(points.size());
  for (std::size_t s = 0; s < springs.size(); ++s) {
    for (const std::uint32_t end : springs[s]) {
      stiffness[end] += laws[s].stiffness;
      damping[end] += laws[s].damping;
    }
  }
  double step = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double weight = 2.0 * points[i].inverse_mass;
    step = std::min(step, step_of_mode(weight * stiffness[i], weight * damping[i]));
  }
  return step;
}

/// Power iteration toward the least stable mode. Every mode's own limit is at or above the true one.
double least_stable_mode(std::span<const PointMass> points, std::span<const Ends> springs,
                         std::span<const Law<double>> laws, double step) {
  std::minstd_rand engine;
  const auto draw = [&] { return static_cast<double>(engine() % 2001) / 1000.0 - 1.0; };
  std::vector<Point> force(points.size()), mode(points.size());
  for (Point& start : force) start = {draw(), draw(), draw()};

  double limit = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 80; ++round) {
    double mass = 0, stiffness = 0, damping = 0;
    for (std::size_t i = 0; i < points.size(); ++i) mass += points[i].inverse_mass * dot(force[i], force[i]);
    if (!(mass > 0.0)) break;
    for (std::size_t i = 0; i < points.size(); ++i) {
      mode[i] = (points[i].inverse_mass / std::sqrt(mass)) * std::exchange(force[i], {});
    }
    for (std::size_t s = 0; s < springs.size(); ++s) {
      const auto [a, b] = springs[s];
      const Point line = points[b].position - points[a].position;
      const Point shift = mode[b] - mode[a];
      const double square = dot(line, line);
      const bool coincident = square < coincident_square;
      const Point along = coincident ? shift : (dot(shift, line) / square) * line;
      // A taut spring also resists a shift across it, by its tension over its length.
      const double taut = coincident ? 0.0 : std::max(0.0, 1.0 - laws[s].rest_length / std::sqrt(square));
      const Point elastic = laws[s].stiffness * (along + taut * (shift - along));
      const Point viscous = laws[s].damping * along;
      stiffness += dot(shift, elastic);
      damping += dot(shift, viscous);
      const Point both = (0.25 * step * step) * elastic + (0.5 * step) * viscous;
      force[b] += both;
      force[a] -= both;
    }
    limit = std::min(limit, step_of_mode(stiffness, damping));
    if (std::isfinite(limit)) step = limit;
  }
  return limit;
}

}  // namespace

double longest_stable_step(std::span<const PointMass> points, std::span<const Ends> springs,
                           std::span<const Law<double>> laws, double step) {
  const double safe = safe_step(points, springs, laws);
  if (step <= safe || safe == 0.0) return safe;
  constexpr double unconverged = 0.98;  // The iteration nears the limit from above.
  return std::max(safe, unconverged * least_stable_mode(points, springs, laws, safe));
}

}  // namespace saltus::spring
