#include "report/motion.hpp"

#include <algorithm>
#include <cmath>

#include "report/markup.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline report {
namespace {

// How many numbers each output may hold. A larger motion gets fewer instants.
constexpr std::size_t trajectory_numbers = 2'000'000;
constexpr std::size_t grid_numbers = 24'000'000;
constexpr std::size_t animation_numbers = 1'400'000;
constexpr std::size_t most_rows = 100'001;
constexpr std::size_t most_grid_frames = 121;
constexpr std::size_t most_frames = 361;
constexpr std::size_t most_trails = 24;
constexpr std::size_t most_goals = 64;

struct Sizes {
  std::size_t columns = 1;
  std::size_t cells = 0;
};

Sizes sizes_of(const Scene& scene) {
  Sizes sizes;
  for (const Quantity& quantity : scene.quantities()) {
    const bool signal = quantity.role == Quantity::Role::signal && quantity.given;
    if (quantity.role != Quantity::Role::state && !signal) continue;
    (quantity.layout == Layout::grid ? sizes.cells : sizes.columns) += element_count(quantity.shape_in_time);
  }
  return sizes;
}

std::map<std::string, std::vector<Animation::Point>> trails_in(const Animation& animation) {
  std::map<std::string, std::vector<Animation::Point>> trails;
  std::map<std::string, double> points_in_mean;
  const auto add = [&](const std::string& name, const std::vector<Animation::Point>& path) {
    const std::string owner = owner_of(name);
    double& count = points_in_mean[owner];
    if (count == 0) trails[owner] = path;
    if (name != owner) return;
    count += 1;
    std::vector<Animation::Point>& mean = trails[owner];
    for (std::size_t frame = 0; frame < path.size(); ++frame) {
      for (int k = 0; k < 3; ++k) mean[frame][k] += (path[frame][k] - mean[frame][k]) / count;
    }
  };
  for (const Animation::Marker& marker : animation.markers) add(marker.name, marker.position);
  for (const Animation::Solid& solid : animation.solids) {
    if (!solid.fixed) add(solid.name, solid.position);
  }
  if (trails.size() > most_trails) trails.clear();
  return trails;
}

DrawnMotion::Take record_take(const Scene& scene) {
  const Sizes sizes = sizes_of(scene);
  std::size_t rows = std::min(most_rows, trajectory_numbers / sizes.columns);
  if (sizes.cells > 0) rows = std::min({rows, most_grid_frames, grid_numbers / sizes.cells});
  DrawnMotion::Take take{simulate(scene, {.rows = std::max<std::size_t>(rows, 2)})};
  const bool only_grids = sizes.cells > 0 && sizes.columns == 1;
  if (!only_grids)
    take.animation = animate(scene, std::clamp<std::size_t>(animation_numbers / sizes.columns, 2, most_frames));
  take.trails = trails_in(take.animation);
  return take;
}

std::vector<std::string> owners_in(const Animation& animation) {
  std::vector<std::string> owners;
  const auto add = [&](const std::string& name) {
    if (std::find(owners.begin(), owners.end(), owner_of(name)) == owners.end()) owners.push_back(owner_of(name));
  };
  for (const Animation::Solid& solid : animation.solids) {
    if (!solid.fixed) add(solid.name);
  }
  for (const Animation::Marker& marker : animation.markers) add(marker.name);
  return owners;
}

/// The axis nearest to gravity, or else to a plane's normal, or else z.
int up_axis(const DrawnMotion& motion) {
  if (motion.planar()) return 1;
  std::vector<double> direction = motion.scene.get("world.gravity").data;
  for (const Animation::Solid& solid : motion.after.animation.solids) {
    const bool none = std::all_of(direction.begin(), direction.end(), [](double x) { return x == 0; });
    if (none && solid.kind == "plane") direction.assign(solid.axes[0][2].begin(), solid.axes[0][2].end());
  }
  direction.resize(3);
  int up = 2;
  for (const int axis : {1, 0}) {
    if (std::abs(direction[axis]) > std::abs(direction[up])) up = axis;
  }
  return up;
}

void find_targets(DrawnMotion& motion) {
  const Node& losses = document(motion.scene)["loss"];
  const auto dimension = static_cast<std::size_t>(motion.scene.dimension());
  for (std::size_t k = 0; k < losses.items.size(); ++k) {
    const Node& loss = losses.items[k];
    if (loss["type"].text != "target" || !loss["value"]) continue;
    if (motion.scene.get(losses.keys[k] + ".weight")[0] == 0) continue;
    const std::string& of = loss["of"].text;
    const Layout layout = motion.scene.describe(of).layout;
    const Array value = motion.scene.get(losses.keys[k] + ".value");
    if (layout == Layout::grid) motion.grid_targets.push_back({of, value});
    const bool place = of.find(".position") != std::string::npos || of.ends_with(".center_of_mass");
    if (!place || layout != Layout::spatial || value.shape.empty() || value.shape.back() != dimension) continue;
    for (std::size_t i = 0; i < value.size() && motion.goals.size() < most_goals; i += dimension) {
      motion.goals.push_back({value[i], value[i + 1], dimension == 3 ? value[i + 2] : 0});
    }
  }
}

}  // namespace

const char* DrawnMotion::color_of(const std::string& name) const {
  const auto owner = std::find(owners.begin(), owners.end(), owner_of(name));
  return owner == owners.end() ? "#8a929c" : palette_color(owner - owners.begin());
}

DrawnMotion record_motion(const Scene* before, const Scene& after) {
  DrawnMotion motion{after, record_take(after)};
  try {
    if (before != nullptr) motion.before = record_take(*before);
  } catch (const Error&) {
    motion.before.reset();  // A start that diverges or overlaps is no reason to lose the solution.
  }
  motion.up = up_axis(motion);
  motion.owners = owners_in(motion.after.animation);
  find_targets(motion);
  return motion;
}

}  // namespace saltus::inline report
