// What a motion gives against time: its trajectory, its impacts, and a plot of any path.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/abridged.hpp"
#include "formats/recording/write.hpp"
#include "report/motion.hpp"
#include "report/page_data.hpp"
#include "report/plot.hpp"
#include "report/svg.hpp"
#include "rollout/simulate.hpp"

namespace saltus::inline report {
namespace {

constexpr std::size_t most_curves = 40;
/// A model with more numbers, and no names for them, is a crowd of particles. Its plot has only the first.
constexpr std::size_t most_unnamed = 16, curves_of_crowd = 8;
constexpr std::size_t most_controls = 6;
constexpr std::size_t most_positions = 3;
constexpr std::size_t most_losses = 12;
constexpr std::size_t most_marks = 30;
constexpr std::size_t most_impacts_listed = 200;

bool varies(const Array& rows) {
  const std::size_t width = rows.size() / rows.shape[0];
  return !std::equal(rows.data.begin() + static_cast<std::ptrdiff_t>(width), rows.data.end(), rows.data.begin());
}

/// The rows of `path` before, if they differ from those after.
const Array* rows_before(const DrawnMotion& motion, const std::string& path) {
  if (!motion.before) return nullptr;
  const Values& values = motion.before->result.trajectory.values;
  const auto rows = values.find(path);
  const Array& after = motion.after.result.trajectory.values.at(path);
  if (rows == values.end() || rows->second == after) return nullptr;
  return rows->second.size() / rows->second.shape[0] == after.size() / after.shape[0] ? &rows->second : nullptr;
}

bool is_crowd(const DrawnMotion::Path& path) {
  return element_count(path.quantity.shape_in_time) > (path.named ? most_curves : most_unnamed);
}

/// Adds the first guess, and what each loss asks for. A series without points is their key in the legend.
void add_comparisons(const DrawnMotion& motion, const std::string& path, Plot& plot) {
  const int curves = static_cast<int>(plot.series.size());
  if (const Array* before = rows_before(motion, path)) {
    for (int k = 0; k < curves; ++k) {
      plot.series.push_back({"", motion.before->result.trajectory.time, column(*before, k), Series::Style::dashed, k});
    }
    plot.series.push_back({"first guess", {}, {}, Series::Style::dashed, black});
  }
  std::vector<std::string> losses, constraints;
  for (const DrawnMotion::LossView& loss : motion.losses) {
    if (loss.of == path || loss.to == path) (loss.is_constraint ? constraints : losses).push_back(loss.name);
    if (loss.of != path || loss.levels.empty()) continue;
    for (const Array& level : loss.levels) {
      for (int k = 0; k < std::min(curves, static_cast<int>(level.size())); ++k) {
        const int color = level.size() == 1 && curves > 1 ? black : k;
        plot.series.push_back(
            {"", {loss.from, loss.until}, {level[k], level[k]}, Series::Style::line_and_points, color});
      }
    }
    const char* key = loss.is_target ? "target" : "limit";
    if (std::ranges::count(plot.series, key, &Series::label) == 0) {
      plot.series.push_back({key, {}, {}, Series::Style::line_and_points, black});
    }
  }
  if (!losses.empty()) plot.title += fmt::format(", in the loss {}", fmt::join(losses, " and "));
  if (!constraints.empty()) plot.title += fmt::format(", in the constraint {}", fmt::join(constraints, " and "));
}

Plot shown_history(const DrawnMotion& motion, const std::string& path) {
  const DrawnMotion::Path& described = motion.paths.at(path);
  Plot plot = history_of(motion, path, is_crowd(described) ? curves_of_crowd : most_curves);
  if (is_crowd(described)) {
    plot.title += fmt::format(" ({} of {})", curves_of_crowd, element_count(described.quantity.shape_in_time));
  }
  add_comparisons(motion, path, plot);
  const std::vector<Impact>& impacts = motion.after.result.impacts;
  for (std::size_t k = 0; k < impacts.size() && impacts.size() <= most_marks; ++k)
    plot.marks.push_back(impacts[k].time);
  return plot;
}

/// The signals, positions and energy that change, which get files.
std::vector<std::string> paths_with_files(const DrawnMotion& motion, const Trajectory& table) {
  std::vector<std::string> controls, others;
  std::size_t positions = 0;
  for (const auto& [path, rows] : table.values) {
    if (rows.size() == 0 || (!varies(rows) && rows_before(motion, path) == nullptr)) continue;
    const DrawnMotion::Path& described = motion.paths.at(path);
    if (described.quantity.role == Quantity::Role::signal) {
      if (controls.size() < most_controls) controls.push_back(path);
    } else if (path == "world.energy" ||
               (path.ends_with(".position") && !is_crowd(described) && positions++ < most_positions)) {
      others.push_back(path);
    }
  }
  controls.insert(controls.end(), others.begin(), others.end());
  return controls;
}

std::vector<std::string> paths_of_losses(const DrawnMotion& motion) {
  std::vector<std::string> paths;
  for (const DrawnMotion::LossView& loss : motion.losses) {
    for (const std::string& path : {loss.of, loss.to}) {
      if (motion.can_plot(path) && std::ranges::count(paths, path) == 0 && paths.size() < most_losses) {
        paths.push_back(path);
      }
    }
  }
  return paths;
}

void add_impacts(const std::vector<Impact>& impacts, Page& page) {
  if (impacts.empty()) return;
  std::vector<std::vector<std::string>> rows;
  std::vector<double> times;
  auto first = impacts.begin();
  while (first != impacts.end() && rows.size() < most_impacts_listed) {
    // All particles of a cloth may land at once.
    const auto end = std::find_if(first, impacts.end(), [&](const Impact& other) {
      return other.between != first->between || other.time - first->time > 1e-9;
    });
    double speed = 0;
    double impulse = 0;
    for (auto one = first; one != end; ++one) {
      speed = std::max(speed, one->speed);
      impulse += one->impulse;
    }
    std::string between = first->between[0] + ", " + first->between[1];
    if (end - first > 1) between += fmt::format(" at {} points", end - first);
    if (!remark_on(*first).empty()) between += " (" + remark_on(*first) + ")";
    rows.push_back(
        {fmt::format("{:.6f}", first->time), between, fmt::format("{:.4g}", speed), fmt::format("{:.4g}", impulse)});
    times.push_back(first->time);
    first = end;
  }
  page.add_table(first == impacts.end() ? "Impacts" : fmt::format("Impacts: the first {}", first - impacts.begin()),
                 {"time (s)", "between", "speed (m/s)", "impulse (N s)"}, rows, times);
}

Trajectory recording_of(const DrawnMotion& motion) {
  const Trajectory& whole = motion.after.result.trajectory;
  Trajectory table{whole.time};
  for (const std::string& path : default_paths(motion.scene)) {
    if (motion.can_plot(path)) table.values[path] = whole.values.at(path);
  }
  return table;
}

}  // namespace

Plot history_of(const DrawnMotion& motion, const std::string& path, std::size_t curves) {
  const Trajectory& trajectory = motion.after.result.trajectory;
  const DrawnMotion::Path& described = motion.paths.at(path);
  const std::string& unit = described.quantity.unit;
  Plot plot{.title = path,
            .x_label = "time (s)",
            .y_label = unit.empty() ? described.key : fmt::format("{} ({})", described.key, unit)};
  const auto style = described.quantity.role == Quantity::Role::signal ? Series::Style::steps : Series::Style::line;
  for (std::size_t k = 0; k < std::min(described.labels.size(), curves); ++k) {
    plot.series.push_back({described.labels[k], trajectory.time, column(trajectory.values.at(path), k), style});
  }
  return plot;
}

void add_histories(const DrawnMotion& motion, Report& report, Page& page, FileNames& names) {
  const Trajectory table = recording_of(motion);
  report.add_file("trajectory.csv", trajectory_csv(motion.scene, table));

  const std::vector<std::string> with_files = paths_with_files(motion, table);
  std::vector<std::string> shown = paths_of_losses(motion);
  for (const std::string& path : with_files) {
    if (std::ranges::count(shown, path) == 0) shown.push_back(path);
  }
  for (const std::string& path : shown) {
    const Plot plot = shown_history(motion, path);
    const std::string file = std::ranges::count(with_files, path) > 0 ? names.stem_of(path) + ".svg" : "";
    if (!file.empty()) report.add_file(file, to_svg(plot));
    page.add_plot(file, plot_json(plot));
  }
  add_impacts(motion.after.result.impacts, page);

  if (std::ssize(table.time) <= motion.scene.steps()) {
    page.add_note(fmt::format("The plots and trajectory.csv are from {} instants, evenly spread over the {} steps.",
                              table.time.size(), motion.scene.steps()));
  }
  if (const std::size_t stride = motion.after.animation.stride; stride > 1) {
    page.add_note(fmt::format("The pictures show one particle in {}, and no springs between them.", stride));
  }
}

}  // namespace saltus::inline report
