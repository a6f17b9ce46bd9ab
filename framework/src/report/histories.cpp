// What a motion gives against time: its trajectory, impacts, controls, positions and energy.
#include <fmt/format.h>

#include <algorithm>

#include "formats/abridged.hpp"
#include "formats/recording/write.hpp"
#include "report/folder.hpp"
#include "report/motion.hpp"

namespace saltus::inline report {
namespace {

constexpr std::size_t most_curves = 8;
constexpr std::size_t most_controls = 6;
constexpr std::size_t most_positions = 3;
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

Plot history_of(const DrawnMotion& motion, const Quantity& quantity) {
  const Result& result = motion.after.result;
  const Array* before = rows_before(motion, quantity.path);
  const std::vector<std::string> components = quantity.components();
  const std::string key = quantity.path.substr(quantity.path.rfind('.') + 1);
  Plot plot{.title = quantity.path,
            .x_label = "time (s)",
            .y_label = quantity.unit.empty() ? key : fmt::format("{} ({})", key, quantity.unit)};
  if (components.size() > most_curves) plot.title += fmt::format(" ({} of {})", most_curves, components.size());
  const auto style = quantity.role == Quantity::Role::signal ? Series::Style::steps : Series::Style::line;
  for (std::size_t k = 0; k < std::min(components.size(), most_curves); ++k) {
    const std::string label = components[k].substr(std::min(components[k].size(), quantity.path.size() + 1));
    plot.series.push_back({label.empty() && before != nullptr ? "after" : label, result.trajectory.time,
                           column(result.trajectory.values.at(quantity.path), k), style, static_cast<int>(k)});
  }
  for (std::size_t k = 0; before != nullptr && k < std::min(components.size(), most_curves); ++k) {
    plot.series.push_back({k == 0 ? "before" : "", motion.before->result.trajectory.time, column(*before, k),
                           Series::Style::dashed, static_cast<int>(k)});
  }
  if (result.impacts.size() <= most_marks) {
    for (const Impact& impact : result.impacts) plot.marks.push_back(impact.time);
  }
  return plot;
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

void add_trajectory(const DrawnMotion& motion, Report& report) {
  const Trajectory& whole = motion.after.result.trajectory;
  Trajectory table{whole.time};
  for (const auto& [path, rows] : whole.values) {
    if (motion.scene.describe(path).layout != Layout::grid) table.values[path] = rows;
  }
  report.add_file("trajectory.csv", trajectory_csv(motion.scene, table));
  if (std::ssize(whole.time) <= motion.scene.steps()) {
    report.add_note(fmt::format("The plots and trajectory.csv hold {} instants, evenly spread over the {} steps.",
                                whole.time.size(), motion.scene.steps()));
  }
}

}  // namespace

void add_histories(const DrawnMotion& motion, Report& report, Page& page) {
  add_impacts(motion.after.result.impacts, page);
  std::vector<Quantity> controls, others;
  std::size_t positions = 0;
  for (const auto& [path, rows] : motion.after.result.trajectory.values) {
    const Quantity quantity = motion.scene.describe(path);
    if (quantity.layout == Layout::grid || rows.size() == 0) continue;
    if (!varies(rows) && rows_before(motion, path) == nullptr) continue;
    const bool small = element_count(quantity.shape_in_time) <= 2 * most_curves;
    if (quantity.role == Quantity::Role::signal) {
      if (controls.size() < most_controls) controls.push_back(quantity);
    } else if (path == "world.energy" || (path.ends_with(".position") && small && positions++ < most_positions)) {
      others.push_back(quantity);
    }
  }
  controls.insert(controls.end(), others.begin(), others.end());
  for (const Quantity& quantity : controls) report.add_plot(file_stem(quantity.path), history_of(motion, quantity));
  add_trajectory(motion, report);
}

}  // namespace saltus::inline report
