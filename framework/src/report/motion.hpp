// A scene's motion, gathered once for all the pictures of it.
#pragma once

#include <map>
#include <optional>
#include <saltus/report.hpp>
#include <string>
#include <vector>

#include "report/page.hpp"
#include "rollout/animation.hpp"

namespace saltus::inline report {

struct DrawnMotion {
  struct Take {
    Result result;  ///< With its trajectory.
    Animation animation;
    /// By owner, the path of a body, of the middle of a model's particles, or of its last link. None in a crowd.
    std::map<std::string, std::vector<Animation::Point>> trails;
  };

  /// What a `target` loss asks for.
  struct Target {
    std::string of;
    Array value;
  };

  Scene scene;
  Take after;
  std::optional<Take> before;

  int up = 1;                           ///< The axis that points up on the screen in 3D.
  std::vector<Animation::Point> goals;  ///< Where targets want some point to be.
  std::vector<Target> grid_targets;
  std::vector<std::string> owners;  ///< The moving bodies and models; each has the colour of its index.

  bool planar() const { return scene.dimension() == 2; }
  bool has_shapes() const { return !after.animation.solids.empty() || !after.animation.markers.empty(); }
  /// Of a solid or a marker.
  const char* color_of(const std::string& name) const;
};

/// The body or model that a link, a particle or a point belongs to.
inline std::string owner_of(const std::string& name) { return name.substr(0, name.find('.')); }

/// Simulates `after`, and `before` if there is one and it does not diverge.
DrawnMotion record_motion(const Scene* before, const Scene& after);

/// One picture's frames, for the player.
struct Film {
  std::string caption;
  std::vector<double> time;
  std::vector<std::string> frames;  ///< PNG
};

/// Adds the plots over time, the impacts and trajectory.csv.
void add_histories(const DrawnMotion& motion, Report& report, Page& page);
/// Adds the files of each state that is a grid, and returns what the player shows of them.
std::vector<Film> add_grids(const DrawnMotion& motion, Report& report);
/// The paths, with the shapes at a few instants.
std::string paths_svg(const DrawnMotion& motion);
/// What assets/player.js reads.
std::string player_json(const DrawnMotion& motion, const std::vector<Film>& films);

}  // namespace saltus::inline report
