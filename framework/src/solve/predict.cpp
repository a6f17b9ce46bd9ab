#include "solve/predict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "scene/inspect.hpp"
#include "solve/misfit.hpp"
#include "solve/outcome.hpp"
#include "support/ranks.hpp"

namespace saltus {
namespace {

/// The recorded states and results. Signals are inputs, so they always agree.
std::vector<std::string> predicted_paths(const Scene& scene, const Recording& recording) {
  std::vector<std::string> paths;
  for (const auto& entry : recording.values) {
    const Quantity::Role role = scene.describe(entry.first).role;
    if (role == Quantity::Role::state || role == Quantity::Role::result) paths.push_back(entry.first);
  }
  if (paths.empty()) throw InputError("it holds no state of the scene, so there is nothing to predict");
  return paths;
}

/// The numbers of each path at the recording's times, then the rollout's warnings, each ended by a zero.
std::vector<double> roll_out(const Scene& scene, const Recording& recording) {
  const std::vector<std::string> paths = predicted_paths(scene, recording);
  const Result result =
      simulate(scene, {.rows = static_cast<std::size_t>(scene.steps()) + recording.time.size() + 1, .paths = paths});
  const std::vector<double>& times = result.trajectory.time;
  std::vector<double> numbers;
  for (const std::string& path : paths) {
    const Array& values = result.trajectory.values.at(path);
    const std::size_t width = values.size() / times.size();
    std::size_t row = 0;
    for (const double recorded : recording.time) {
      const double time = recorded - recording.time.front();
      while (row + 1 < times.size() && times[row + 1] - time <= time - times[row]) ++row;
      const auto found = std::span(values.data).subspan(row * width, width);
      numbers.insert(numbers.end(), found.begin(), found.end());
    }
  }
  for (const std::string& warning : result.warnings) {
    numbers.insert(numbers.end(), warning.begin(), warning.end());
    numbers.push_back(0);
  }
  return numbers;
}

/// The angle of the rotation from one quaternion to the other, accurate near zero.
double angle_between(std::span<const double> a, std::span<const double> b) {
  const double scalar = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  const auto vector = [&](std::size_t i, std::size_t j, std::size_t k) {
    return a[0] * b[i] - a[i] * b[0] - a[j] * b[k] + a[k] * b[j];
  };
  return 2 * std::atan2(std::hypot(vector(1, 2, 3), vector(2, 3, 1), vector(3, 1, 2)), std::abs(scalar));
}

/// Over the numbers that were measured; NaN if none was.
double distance(Layout layout, std::span<const double> predicted, std::span<const double> recorded) {
  if (layout == Layout::quaternion) return angle_between(predicted, recorded);
  double squares = NAN;
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    if (std::isnan(recorded[i])) continue;
    double difference = predicted[i] - recorded[i];
    if (layout == Layout::angle) difference = std::remainder(difference, 2 * std::numbers::pi);
    squares = (std::isnan(squares) ? 0 : squares) + difference * difference;
  }
  return std::sqrt(squares);
}

double mean_distance(Layout layout, const Array& predicted, const Array& recorded) {
  const std::size_t rows = recorded.shape.front(), width = recorded.size() / rows;
  double sum = 0, count = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const double one = distance(layout, std::span(predicted.data).subspan(row * width, width),
                                std::span(recorded.data).subspan(row * width, width));
    if (std::isnan(one)) continue;
    sum += one;
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

/// Fits the initial state to the first rows alone, so that the rest is a prediction.
Point estimate_from_first_rows(const Scene& scene, const Recording& recording, const InitialState& state) {
  constexpr double share = 0.2;
  constexpr long iterations = 30;
  if (state.paths.empty() || loss_names(scene, true).empty()) return state.guess;
  FitProblem problem{.scene = scene, .recordings = {&recording, 1}};
  for (const std::string& name : loss_names(scene, false)) problem.scene.set(name + ".weight", 0.0);
  problem.add_state(state);
  Misfit misfit(problem, share, 1);
  Watch watch({});
  Search search(watch, "", problem.start, misfit.loss(problem.start), iterations);
  if (std::isfinite(search.best_loss())) {
    minimize_levenberg_marquardt(misfit.squares(), problem.space, {.gain = 1e-6, .rejections = 5}, search);
  }
  return search.best();
}

/// Hundreds of recordings can each warn of an impact at its own time, so only the first few are told in full.
void summarize(const std::vector<std::pair<std::string, std::string>>& found, std::vector<std::string>& warnings) {
  constexpr std::size_t most_told = 3;
  std::map<std::string, std::size_t> counts;
  for (const auto& entry : found) ++counts[entry.second];
  std::size_t told = 0, untold = 0;
  for (const auto& [name, warning] : found) {
    if (counts[warning] > 1 || counts.size() == 1) {
      append_distinct(warnings, {warning});
    } else if (told++ < most_told) {
      warnings.push_back(name + ": " + warning);
    } else {
      ++untold;
    }
  }
  if (untold > 0) warnings.push_back(fmt::format("{} more warnings about single recordings are left out", untold));
}

}  // namespace

void check_recordings(const std::vector<Recording>& recordings) {
  if (recordings.empty()) throw InputError("there are no recordings; give CSV files, or a folder of them");
  for (const Recording& recording : recordings) {
    if (recording.time.size() < 2) throw InputError(recording.name + ": a recording needs two rows or more");
    for (const auto& [path, values] : recording.values) {
      if (values.shape.empty() || values.shape.front() != recording.time.size() || values.size() == 0 ||
          values.size() != element_count(values.shape)) {
        throw InputError(fmt::format("{}: {} must have one row for each time", recording.name, path));
      }
    }
  }
}

std::vector<std::string> loss_names(const Scene& scene, bool tracking) {
  const Node& losses = document(scene)["loss"];
  std::vector<std::string> names;
  for (std::size_t i = 0; i < losses.keys.size(); ++i) {
    if ((losses.items[i]["type"].text == "tracking") == tracking) names.push_back(losses.keys[i]);
  }
  return names;
}

Evaluation predict(std::vector<Scene> scenes, const std::vector<Recording>& recordings) {
  const auto rollouts = share_numbers(recordings.size(), [&](std::size_t index) {
    return naming(recordings[index], [&] { return roll_out(scenes[index], recordings[index]); });
  });
  Evaluation evaluation;
  std::map<std::string, double> counts;
  std::vector<std::pair<std::string, std::string>> warnings;
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    const Recording& recording = recordings[index];
    append_distinct(evaluation.warnings, recording.warnings);
    Prediction prediction{.scene = std::move(scenes[index]), .trajectory = {.time = recording.time}};
    auto next = rollouts[index].begin();
    for (const std::string& path : predicted_paths(prediction.scene, recording)) {
      const Array& recorded = recording.values.at(path);
      const auto end = next + static_cast<std::ptrdiff_t>(recorded.size());
      const Array& predicted = prediction.trajectory.values[path] = Array(recorded.shape, std::vector(next, end));
      next = end;
      const double error = mean_distance(prediction.scene.describe(path).layout, predicted, recorded);
      if (std::isnan(error)) continue;
      prediction.error[path] = error;
      evaluation.error[path] += error;
      ++counts[path];
    }
    while (next != rollouts[index].end()) {
      const auto end = std::find(next, rollouts[index].end(), 0.0);
      warnings.emplace_back(recording.name, std::string(next, end));
      next = end + 1;
    }
    evaluation.predictions.push_back(std::move(prediction));
  }
  for (auto& [path, error] : evaluation.error) error /= counts[path];
  summarize(warnings, evaluation.warnings);
  return evaluation;
}

Evaluation evaluate(const Scene& scene, const std::vector<Recording>& recordings) {
  check_recordings(recordings);
  std::vector<std::string> warnings;
  std::vector<InitialState> states;
  for (const Recording& recording : recordings) {
    states.push_back(naming(recording, [&] { return state_to_estimate(scene, recording, {}, warnings); }));
  }
  const auto estimates = share_numbers(recordings.size(), [&](std::size_t index) {
    return naming(recordings[index], [&] { return estimate_from_first_rows(scene, recordings[index], states[index]); });
  });
  std::vector<Scene> scenes;
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    scenes.push_back(naming(recordings[index], [&] { return scene.following(recordings[index]); }));
    set_all(scenes.back(), states[index].paths, estimates[index]);
  }
  Evaluation evaluation = predict(std::move(scenes), recordings);
  append_distinct(evaluation.warnings, warnings);
  return evaluation;
}

}  // namespace saltus
