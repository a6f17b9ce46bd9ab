// Judges the arrow by its motion alone, whatever the losses say.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <saltus/simulate.hpp>

struct Landing {
  double time = 0;  ///< s, of the first touch.
  double miss = 0;  ///< m, the tip's greatest distance from the spot from then on.
  bool tip_only = false;
  double lean = 0;  ///< Degrees from upright, half a second after the first touch.
  double spin = 0;  ///< rad/s, at that time.

  bool stands() const { return tip_only && miss < 0.02 && lean < 2 && spin < 0.2; }
};

inline Landing judge_landing(saltus::Scene scene) {
  const saltus::Array spot = scene.get("spot.value");
  const double radius = scene.get("arrow.radius")[0];
  const std::vector<saltus::Impact> impacts = saltus::simulate(scene).impacts;
  if (impacts.empty()) return {};
  Landing landing{.time = impacts.front().time, .tip_only = true};

  // The same steps for a second longer, so that the instant to judge is in the trajectory.
  const double step = scene.duration() / static_cast<double>(scene.steps());
  const long steps = scene.steps() + std::lround(1 / step);
  scene.configure("world.duration", std::to_string(static_cast<double>(steps) * step));
  scene.configure("world.steps", std::to_string(steps));
  const saltus::Trajectory motion =
      saltus::simulate(scene, {.rows = static_cast<std::size_t>(steps) + 1,
                               .paths = {"arrow.tip.position", "arrow.tail.position", "arrow.angular_velocity"}})
          .trajectory;
  for (std::size_t row = 0; row < motion.time.size() && motion.time[row] < landing.time + 0.5 + step; ++row) {
    const auto at = [&](const char* path) { return &motion.values.at(path).data[3 * row]; };
    const double *tip = at("arrow.tip.position"), *tail = at("arrow.tail.position");
    const double* spin = at("arrow.angular_velocity");
    landing.tip_only = landing.tip_only && tail[2] > 2 * radius;
    if (motion.time[row] < landing.time) continue;
    landing.miss = std::max(landing.miss, std::hypot(tip[0] - spot[0], tip[1] - spot[1], tip[2] - spot[2]));
    landing.lean =
        std::atan2(std::hypot(tail[0] - tip[0], tail[1] - tip[1]), tail[2] - tip[2]) * 180 / std::numbers::pi;
    landing.spin = std::hypot(spin[0], spin[1], spin[2]);
  }
  return landing;
}
