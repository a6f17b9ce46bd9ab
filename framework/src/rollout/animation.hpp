// A rollout as something to draw.
#pragma once

#include <array>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus::inline rollout {

struct Animation {
  using Point = std::array<double, 3>;

  struct Solid {
    std::string name;  ///< Its body, plane, model or link.
    std::string kind;  ///< sphere, capsule (along its x), box or plane (whose normal is its z).
    double radius = 0;
    Point half{};  ///< A box's half edges; a capsule's caps are centred at +-half[0].
    bool fixed = false;
    std::vector<Point> position;             ///< One for each time, or a single one if fixed.
    std::vector<std::array<Point, 3>> axes;  ///< Its x, y and z axes, likewise.
  };

  /// A particle, a link's origin or a named point that a line ends on, or that has nothing else to show it.
  struct Marker {
    std::string name;
    std::vector<Point> position;  ///< One for each time.
  };

  std::vector<double> time;
  std::vector<Solid> solids;
  std::vector<Marker> markers;
  std::vector<std::array<std::size_t, 2>> lines;  ///< Between markers.
};

/// At most `frames` instants, evenly spread from the start to the end. Grids are in simulate()'s trajectory.
SALTUS_API Animation animate(const Scene& scene, std::size_t frames);

}  // namespace saltus::inline rollout
