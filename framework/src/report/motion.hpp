// A scene's motion, gathered once for all the pictures of it.
#pragma once

#include <map>
#include <optional>
#include <saltus/report.hpp>
#include <string>
#include <vector>

#include "report/file_names.hpp"
#include "report/page.hpp"
#include "rollout/animation.hpp"

namespace saltus::inline report {

struct DrawnMotion {
  struct Take {
    Result result;  ///< With its trajectory.
    Animation animation;
    /// By name, the path of a body, of a link, or of the middle of a model's particles. None in a crowd.
    std::map<std::string, std::vector<Vec3<double>>> trails;
  };

  /// What a loss or a constraint looks at.
  struct LossView {
    std::string name, of, to;
    double from = 0, until = 0;  ///< s
    std::vector<Array> levels;   ///< A target's value, or a limit's bounds.
    bool is_target = false;      ///< With a value.
    bool is_constraint = false;
  };

  /// A path of the trajectory.
  struct Path {
    Quantity quantity;
    std::string key;                  ///< `position`, for `arm.position.2`.
    std::vector<std::string> labels;  ///< Of its first numbers: a joint's name, or else the index.
    bool named = false;
    bool addable = false;  ///< The page holds all its numbers.
  };

  Scene scene;
  std::vector<LossView> losses;
  Take after;
  std::optional<Take> before;
  std::map<std::string, Path> paths;

  int up = 1;                       ///< The axis that points up on the screen in 3D.
  std::vector<Vec3<double>> goals;  ///< Where targets want some point to be.
  std::vector<std::string> owners;  ///< The moving bodies and models; each has the colour of its index.

  bool planar() const { return scene.dimension() == 2; }
  bool has_shapes() const { return !after.animation.bodies.empty(); }
  bool can_plot(const std::string& path) const {
    return paths.contains(path) && paths.at(path).quantity.layout != Layout::grid;
  }
  /// Into the palette. What never moves is grey.
  int color_of(const std::string& body) const;
};

/// Simulates `after`, and `before` if there is one and it does not diverge.
DrawnMotion record_motion(const Scene* before, const Scene& after);

/// One picture's frames, for the player.
struct Film {
  std::string caption;
  std::vector<double> time;
  std::vector<std::string> frames;  ///< PNG
};

/// The first numbers of a path against time.
Plot history_of(const DrawnMotion& motion, const std::string& path, std::size_t curves);
/// Adds the plots over time, the impacts and trajectory.csv.
void add_histories(const DrawnMotion& motion, Report& report, Page& page, FileNames& names);
/// Adds the files of each state that is a grid, and returns what the player shows of them.
std::vector<Film> add_grids(const DrawnMotion& motion, Report& report, FileNames& names);
/// The paths, with the shapes at a few instants.
std::string paths_svg(const DrawnMotion& motion);

}  // namespace saltus::inline report
