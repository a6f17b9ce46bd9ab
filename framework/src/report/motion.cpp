#include "report/motion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/plot.hpp"
#include "rollout/loss_warnings.hpp"
#include "rollout/simulate.hpp"
#include "scene/inspect.hpp"
#include "scene/program.hpp"

namespace saltus::inline report {
namespace {

// How many numbers each output may hold. A larger motion gets fewer instants.
constexpr std::size_t trajectory_numbers = 2'000'000;
constexpr std::size_t addable_numbers = 8'000'000;
constexpr std::size_t grid_numbers = 24'000'000;
constexpr std::size_t animation_numbers = 330'000, ghost_numbers = 110'000;
constexpr std::size_t most_rows = 100'001;
constexpr std::size_t most_addable_columns = 2000;
constexpr std::size_t most_grid_frames = 121;
constexpr std::size_t most_trails = 24;
constexpr std::size_t most_goals = 64;

std::string owner_of(const std::string& name) { return name.substr(0, name.find('.')); }
const Schema& schema_of(const Scene& scene) { return SceneAccess::program(scene)->schema(); }
std::size_t width_of(const Quantity& quantity) { return element_count(quantity.shape_in_time); }

bool changes_in_time(const Quantity& quantity) {
  return quantity.role != Quantity::Role::parameter && (quantity.role != Quantity::Role::signal || quantity.given);
}

std::vector<DrawnMotion::LossView> losses_of(const Scene& scene) {
  std::vector<DrawnMotion::LossView> views;
  for (const auto& [name, loss, is_constraint] : losses_and_constraints(scene)) {
    if (std::ranges::all_of(scene.get(name + ".weight").data, [](double weight) { return weight == 0; })) continue;
    DrawnMotion::LossView view{name, loss["of"].text, loss["to"].text, 0, scene.duration()};
    view.is_constraint = is_constraint;
    const Node& time = loss["time"];
    if (time.items.size() == 2) {
      view.from = time.items[0].number;
      view.until = time.items[1].number;
    } else if (time.text != "all") {
      view.from = view.until = time ? time.number : scene.duration();
    }
    view.is_target = loss["type"].text == "target" && view.to.empty();
    if (view.is_target) view.levels.push_back(scene.get(name + ".value"));
    for (const char* side : {"lower", "upper"}) {
      if (loss["type"].text == "limit" && loss[side]) view.levels.push_back(scene.get(name + '.' + side));
    }
    views.push_back(std::move(view));
  }
  return views;
}

std::size_t rows_of(const Scene& scene) {
  std::size_t columns = 1;
  std::size_t cells = 0;
  for (const Quantity& quantity : scene.quantities()) {
    if (!changes_in_time(quantity) || quantity.role == Quantity::Role::result) continue;
    (quantity.layout == Layout::grid ? cells : columns) += width_of(quantity);
  }
  std::size_t rows = std::min(most_rows, trajectory_numbers / columns);
  if (cells > 0) rows = std::min({rows, most_grid_frames, grid_numbers / cells});
  return std::max<std::size_t>(rows, 2);
}

/// Those of trajectory.csv, those of the losses, and as many others as the page has room for, the smallest first.
void choose_paths(DrawnMotion& motion) {
  const Scene& scene = motion.scene;
  const auto add = [&](const std::string& path) -> DrawnMotion::Path& {
    return motion.paths.try_emplace(path, DrawnMotion::Path{schema_of(scene).observed(path).quantity}).first->second;
  };
  for (const std::string& path : default_paths(scene)) add(path);
  for (const DrawnMotion::LossView& loss : motion.losses) {
    for (const std::string& path : {loss.of, loss.to}) {
      try {
        if (!path.empty() && schema_of(scene).observed(path).quantity.layout != Layout::grid) add(path);
      } catch (const InputError&) {
        break;  // In a plugin's loss these keys need not be paths.
      }
    }
  }
  std::vector<Quantity> quantities = scene.quantities();
  std::ranges::stable_sort(quantities, {}, width_of);
  const std::size_t rows = std::min(rows_of(scene), static_cast<std::size_t>(scene.steps()) + 1);
  std::size_t columns = 0;
  for (const Quantity& quantity : quantities) {
    if (!changes_in_time(quantity) || quantity.layout == Layout::grid || width_of(quantity) == 0) continue;
    columns += width_of(quantity);
    if (columns <= std::min(most_addable_columns, addable_numbers / rows)) add(quantity.path).addable = true;
  }
}

void label(const Scene& scene, const std::string& path, DrawnMotion::Path& described) {
  const Selection selection = schema_of(scene).observed(path);
  const Quantity& whole = schema_of(scene).entries[selection.entry].quantity;
  const std::vector<std::string> components = whole.components();
  described.key = whole.path.substr(whole.path.rfind('.') + 1);
  described.named = whole.labels.size() == components.size();
  for (std::size_t i = 0; i < std::min(width_of(described.quantity), most_addable_columns); ++i) {
    const std::size_t index = selection.index(i);
    std::string text =
        components[index] == whole.path ? described.key : components[index].substr(whole.path.size() + 1);
    if (described.named && !whole.labels[index].empty()) {
      // A free joint or a ball joint has several numbers.
      const bool shared = std::ranges::count(whole.labels, whole.labels[index]) > 1;
      text = shared ? fmt::format("{} ({})", whole.labels[index], index) : whole.labels[index];
    }
    described.labels.push_back(std::move(text));
  }
}

/// One for each owner: what a loss looks at, or else the owner itself, a robot's base or an arm's last link.
void add_trails(const DrawnMotion& motion, DrawnMotion::Take& take) {
  std::map<std::string, std::vector<const Animation::Body*>> by_name;
  std::map<std::string, std::string> chosen;  // By owner.
  for (const Animation::Body& body : take.animation.bodies) {
    if (!body.moves) continue;
    by_name[body.name].push_back(&body);
    const std::string owner = owner_of(body.name);
    std::string& name = chosen.try_emplace(owner, body.name).first->second;
    if (name != owner && document(motion.scene)["model"][owner]["type"].text != "robot") name = body.name;
  }
  for (const DrawnMotion::LossView& loss : motion.losses) {
    const std::string name = loss.of.substr(0, loss.of.rfind(".position"));
    if (by_name.contains(name)) chosen[owner_of(name)] = name;
  }
  if (chosen.size() > most_trails) return;
  for (const auto& [owner, name] : chosen) {
    std::vector<Vec3<double>>& mean = take.trails[name];
    mean.resize(take.animation.time.size());
    for (const Animation::Body* body : by_name[name]) {
      const auto count = static_cast<double>(by_name[name].size());
      for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += body->at(k).position / count;
    }
  }
}

DrawnMotion::Take record_take(const DrawnMotion& motion, const Scene& scene, const AnimationOptions& options) {
  SimulateOptions kept{.rows = rows_of(scene)};
  for (const auto& [path, described] : motion.paths) {
    if (schema_of(scene).find(path) != nullptr || schema_of(motion.scene).find(path) == nullptr) {
      kept.paths.push_back(path);
    }
  }
  DrawnMotion::Take take{simulate(scene, kept)};
  const bool only_grids = std::ranges::all_of(scene.quantities(), [](const Quantity& quantity) {
    return quantity.role != Quantity::Role::state || quantity.layout == Layout::grid;
  });
  if (!only_grids || document(scene)["body"]) take.animation = animate(scene, options);
  add_trails(motion, take);
  return take;
}

/// The axis nearest to gravity, or else to a plane's normal, or else z.
int up_axis(const DrawnMotion& motion) {
  if (motion.planar()) return 1;
  const Array gravity = motion.scene.get("world.gravity");
  Vec3<double> direction{gravity[0], gravity[1], gravity[2]};
  for (const Animation::Solid& solid : motion.after.animation.solids) {
    if (norm(direction) == 0 && solid.look.shape.kind == ShapeKind::plane) {
      direction =
          motion.after.animation.bodies[solid.bodies[0]].at(0).orientation.matrix() * solid.look.shape.rotation.z;
    }
  }
  int up = 2;
  for (const int axis : {1, 0}) {
    if (std::abs(direction[axis]) > std::abs(direction[up])) up = axis;
  }
  return up;
}

void find_goals(DrawnMotion& motion) {
  const auto dimension = static_cast<std::size_t>(motion.scene.dimension());
  for (const DrawnMotion::LossView& loss : motion.losses) {
    if (!loss.is_target || !motion.can_plot(loss.of)) continue;
    const DrawnMotion::Path& path = motion.paths.at(loss.of);
    const Array& value = loss.levels[0];
    const bool place = path.key == "position" || path.key == "center_of_mass";
    if (!place || path.quantity.layout != Layout::spatial || value.shape.empty() || value.shape.back() != dimension)
      continue;
    for (std::size_t i = 0; i < value.size() && motion.goals.size() < most_goals; i += dimension) {
      motion.goals.push_back({value[i], value[i + 1], dimension == 3 ? value[i + 2] : 0});
    }
  }
}

}  // namespace

int DrawnMotion::color_of(const std::string& body) const {
  const auto owner = std::ranges::find(owners, owner_of(body));
  return owner == owners.end() ? grey : static_cast<int>(owner - owners.begin());
}

DrawnMotion record_motion(const Scene* before, const Scene& after) {
  DrawnMotion motion{after, losses_of(after)};
  choose_paths(motion);
  AnimationOptions options{animation_numbers};
  for (const DrawnMotion::LossView& loss : motion.losses) {
    if (loss.is_target) options.targets.push_back({loss.of, loss.levels[0], loss.until});
  }
  motion.after = record_take(motion, after, options);
  try {
    if (before != nullptr) motion.before = record_take(motion, *before, {ghost_numbers});
  } catch (const Error&) {
    motion.before.reset();  // A start that diverges or overlaps is no reason to lose the solution.
  }
  for (auto& [path, described] : motion.paths) {
    if (motion.can_plot(path)) label(after, path, described);
  }
  for (const Animation::Body& body : motion.after.animation.bodies) {
    const std::string owner = owner_of(body.name);
    if (body.moves && (motion.owners.empty() || motion.owners.back() != owner)) motion.owners.push_back(owner);
  }
  if (motion.has_shapes()) motion.up = up_axis(motion);
  find_goals(motion);
  return motion;
}

}  // namespace saltus::inline report
