// What collect and train leave in an output folder.
#include <fmt/format.h>

#include <algorithm>
#include <saltus/learn.hpp>
#include <saltus/report.hpp>

#include "base/write_file.hpp"
#include "formats/abridged.hpp"
#include "formats/csv.hpp"
#include "formats/document/document.hpp"
#include "jobs/learn/collect_settings.hpp"

namespace saltus {
namespace {

constexpr std::size_t plotted_rollouts = 8, plotted_paths = 4;

/// Gathered particles are no path of the scene, so they are described here.
Quantity describe(const Scene& scene, const std::string& gather, const std::string& path, const Array& rows) {
  if (gather.empty() || !path.starts_with(gather + ".")) return scene.describe(path);
  const Extents shape(rows.shape.begin() + 1, rows.shape.end());
  return {.path = path, .shape = shape, .shape_in_time = shape, .layout = Layout::spatial};
}

Array as_table(const Recording& recording, std::size_t columns) {
  const std::size_t rows = recording.time.size();
  Array table(Extents{rows, columns}, {});
  for (std::size_t row = 0; row < rows; ++row) {
    table.data.push_back(recording.time[row]);
    for (const auto& [path, values] : recording.values) {
      const auto first = values.data.begin() + static_cast<long>(row * values.size() / rows);
      table.data.insert(table.data.end(), first, first + static_cast<long>(values.size() / rows));
    }
  }
  return table;
}

Plot first_number_of(const Collection& collection, const std::string& path, const std::string& component) {
  Plot plot{.title = component + " in the first rollouts", .x_label = "time (s)", .y_label = component};
  for (std::size_t k = 0; k < std::min(plotted_rollouts, collection.recordings.size()); ++k) {
    const Recording& recording = collection.recordings[k];
    plot.series.push_back({.x = recording.time, .y = column(recording.values.at(path), 0)});
  }
  return plot;
}

}  // namespace

void add_collection(Report& report, const Scene& scene, const Collection& collection) {
  if (collection.recordings.empty()) return;
  const std::size_t count = collection.recordings.size();
  report.add_figure("rollouts", fmt::to_string(count));
  report.add_figure("rows in each", fmt::to_string(collection.recordings[0].time.size()));

  const std::string gather = read_collect_settings(scene).gather;
  std::vector<std::string> headers{"time"};
  std::size_t plots = 0;
  for (const auto& [path, values] : collection.recordings[0].values) {
    const std::vector<std::string> components = describe(scene, gather, path, values).components();
    headers.insert(headers.end(), components.begin(), components.end());
    if (components.empty() || plots++ >= plotted_paths) continue;
    report.add_plot(components[0], first_number_of(collection, path, components[0]));
  }

  const std::size_t digits = std::max<std::size_t>(4, fmt::to_string(count - 1).size());
  report.supersede("rollout_");
  for (std::size_t k = 0; k < count; ++k) {
    report.add_file(fmt::format("rollout_{:0{}}.csv", k, digits),
                    to_csv(headers, as_table(collection.recordings[k], headers.size())));
  }
}

Scene with_weights(const Scene& scene, const Training& training, const std::filesystem::path& file) {
  write_file(file, training.weights);
  return Scene(scene).configure(training.model + ".weights", toml_string(std::filesystem::absolute(file).string()));
}

Scene add_training(Report& report, const Scene& scene, const Training& training) {
  Scene trained = with_weights(scene, training, report.file("weights.safetensors"));
  report.add_scene(trained);
  report.add_figure("validation loss", fmt::format("{:.3g}, from {:.3g}", training.loss, training.initial_loss));
  report.add_figure("iterations", fmt::to_string(training.iterations));

  Plot plot{.title = "Training of " + training.model,
            .x_label = "iteration",
            .y_label = "loss",
            .series = {{.label = "training"}, {.label = "validation"}},
            .log_y = true};
  for (const Training::Check& check : training.curve) {
    for (Series& series : plot.series) series.x.push_back(static_cast<double>(check.iteration));
    plot.series[0].y.push_back(check.training_loss);
    plot.series[1].y.push_back(check.validation_loss);
  }
  report.add_plot("training", plot);
  return trained;
}

}  // namespace saltus
