#include "rollout/simulate.hpp"

#include "rollout/watch.hpp"

namespace saltus {
namespace {

constexpr double most_trajectory_numbers = 5e8;

/// With `times`, it keeps a row for each of them, at the nearest step boundary.
Result record(const Scene& scene, const SimulateOptions& options, const std::vector<double>& times) {
  const std::shared_ptr<Program> program = SceneAccess::program(scene);
  Trajectory trajectory;
  std::vector<std::pair<Selection, Array*>> columns;
  bool keeps_tallies = false;
  if (options.rows > 0) {
    const auto rows = static_cast<double>(std::min<std::size_t>(options.rows, program->timeline().steps() + 1));
    double numbers = 0;
    for (const std::string& path : options.paths.empty() ? default_paths(scene) : options.paths) {
      Selection selection = program->schema().observed(path);
      if (trajectory.values.contains(path)) continue;
      numbers += rows * static_cast<double>(element_count(selection.quantity.shape_in_time));
      keeps_tallies = keeps_tallies || program->schema().entries[selection.entry].source.kind == Source::Kind::tally;
      columns.emplace_back(std::move(selection), &trajectory.values[path]);
    }
    if (numbers > most_trajectory_numbers) {
      throw InputError(fmt::format("a trajectory may hold {:.0e} numbers, not {:.1e}; keep fewer rows or paths",
                                   most_trajectory_numbers, numbers));
    }
  }

  Vector<double> buffer;
  const auto keep_row = [&](Rollout<double>& rollout) {
    trajectory.time.push_back(rollout.tick().time);
    for (const auto& [selection, rows] : columns) {
      const std::span<const double> numbers = rollout.engine.observer.read(selection, buffer).values();
      rows->data.insert(rows->data.end(), numbers.begin(), numbers.end());
    }
  };
  const std::size_t looks = times.empty() ? options.rows : static_cast<std::size_t>(program->timeline().steps()) + 1;
  Result result = watch(scene, looks, keeps_tallies, [&](Rollout<double>& rollout) {
    if (times.empty()) return keep_row(rollout);
    const Tick& tick = rollout.tick();
    while (trajectory.time.size() < times.size() &&
           (tick.last() || times[trajectory.time.size()] < tick.time + 0.5 * tick.length)) {
      keep_row(rollout);
    }
  });
  for (const auto& [selection, rows] : columns) {
    rows->shape = selection.quantity.shape_in_time;
    rows->shape.insert(rows->shape.begin(), trajectory.time.size());
  }
  result.trajectory = std::move(trajectory);
  return result;
}

}  // namespace

std::vector<std::string> rollout::default_paths(const Scene& scene) {
  std::vector<std::string> paths;
  for (const Quantity& quantity : scene.quantities()) {
    if (quantity.role == Quantity::Role::state || (quantity.role == Quantity::Role::signal && quantity.given) ||
        quantity.path.ends_with(".contact_force") || quantity.path == "world.energy") {
      paths.push_back(quantity.path);
    }
  }
  return paths;
}

Result simulate(const Scene& scene, const SimulateOptions& options) { return record(scene, options, {}); }

Result rollout::simulate_at(const Scene& scene, const std::vector<double>& times,
                            const std::vector<std::string>& paths) {
  return record(scene, {times.size(), paths}, times);
}

}  // namespace saltus
