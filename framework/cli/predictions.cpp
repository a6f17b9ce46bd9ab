#include "predictions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/abridged.hpp"

namespace saltus::cli {
namespace {

constexpr std::size_t most_plotted_recordings = 3, most_plotted_paths = 4, most_plotted_numbers = 7;
const std::vector<std::string> error_header{"path", "mean error", "unit"};

Rows error_rows(const Evaluation& evaluation) {
  Rows rows;
  for (const auto& [path, error] : evaluation.error) {
    const Quantity quantity = evaluation.predictions.front().scene.describe(path);
    const bool turns = quantity.layout == Layout::quaternion || quantity.layout == Layout::angle;
    rows.push_back({path, brief(error), turns ? "rad" : quantity.unit});
  }
  return rows;
}

Plot plot_of(const std::string& path, const Prediction& prediction, const Recording& recording) {
  const Quantity quantity = prediction.scene.describe(path);
  const std::vector<std::string> names = quantity.components();
  Plot plot{.title = fmt::format("{}: recorded (dots) and predicted",
                                 std::filesystem::path(recording.name).filename().string()),
            .x_label = "time (s)",
            .y_label = quantity.unit.empty() ? path : fmt::format("{} ({})", path, quantity.unit)};
  for (std::size_t i = 0; i < names.size() && plot.series.size() < 2 * most_plotted_numbers; ++i) {
    std::vector<double> recorded = column(recording.values.at(path), i);
    if (std::ranges::all_of(recorded, [](double number) { return std::isnan(number); })) continue;
    const auto color = static_cast<int>(plot.series.size() / 2);
    plot.series.push_back({"", recording.time, std::move(recorded), Series::Style::points, color});
    plot.series.push_back(
        {names[i], recording.time, column(prediction.trajectory.values.at(path), i), Series::Style::line, color});
  }
  return plot;
}

}  // namespace

void show_errors(Session& session, const Evaluation& evaluation, const std::vector<Recording>& recordings) {
  session.json()["error"] = evaluation.error;
  Json each;
  for (std::size_t i = 0; i < recordings.size(); ++i) {
    each.push_back(Json{{"name", recordings[i].name}, {"error", evaluation.predictions[i].error}});
  }
  session.json()["recordings"] = std::move(each);
  session.table(error_header, error_rows(evaluation));
  session.field("recordings", std::to_string(recordings.size()));
}

void report_predictions(Report& report, const Evaluation& evaluation, const std::vector<Recording>& recordings) {
  report.add_table(fmt::format("Errors over {} recordings", recordings.size()), error_header, error_rows(evaluation));
  report.supersede("prediction.");
  for (std::size_t i = 0; i < std::min(recordings.size(), most_plotted_recordings); ++i) {
    const Prediction& prediction = evaluation.predictions[i];
    // Positions first: they are what is usually measured, and velocities only derived.
    std::vector<std::string> paths;
    for (const auto& entry : prediction.error) paths.push_back(entry.first);
    std::stable_partition(paths.begin(), paths.end(),
                          [&](const auto& path) { return !prediction.scene.describe(path).rate.empty(); });
    paths.resize(std::min(paths.size(), most_plotted_paths));
    for (const std::string& path : paths) {
      report.add_plot(fmt::format("prediction.{}.{}", i + 1, path), plot_of(path, prediction, recordings[i]));
    }
  }
  report.add_heading("The prediction of " + recordings.front().name);
  report.add_motion(evaluation.predictions.front().scene);
}

}  // namespace saltus::cli
