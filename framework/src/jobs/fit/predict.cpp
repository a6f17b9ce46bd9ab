#include "jobs/fit/predict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/share.hpp"
#include "jobs/fit/misfit.hpp"
#include "jobs/solve/outcome.hpp"
#include "rollout/simulate.hpp"
#include "scene/inspect.hpp"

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

Result roll_out(const Scene& scene, const Recording& recording) {
  std::vector<double> times = recording.time;
  for (double& time : times) time -= recording.time.front();
  Result result = simulate_at(scene, times, predicted_paths(scene, recording));
  for (const auto& [path, recorded] : recording.values) {
    if (scene.describe(path).role != Quantity::Role::parameter) continue;
    const Array used = scene.get(path);
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (!(std::abs(recorded[i] - used[i]) > 1e-6 * std::abs(used[i]))) continue;
      result.warnings.push_back(path +
                                " is a parameter, so its column is not used; the scene's value is, and it differs");
      break;
    }
  }
  return result;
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

Evaluation jobs::predict(std::vector<Scene> scenes, const std::vector<Recording>& recordings) {
  std::vector<Result> rollouts = share(
      recordings.size(),
      [&](std::size_t index) {
        return naming(recordings[index], [&] { return roll_out(scenes[index], recordings[index]); });
      },
      [](auto& one, auto& archive) { archive(one.trajectory.values, one.warnings); });
  Evaluation evaluation;
  std::map<std::string, double> counts;
  std::vector<std::pair<std::string, std::string>> warnings;
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    const Recording& recording = recordings[index];
    append_distinct(evaluation.warnings, recording.warnings);
    Prediction prediction{std::move(scenes[index]), {recording.time, std::move(rollouts[index].trajectory.values)}};
    for (const auto& [path, predicted] : prediction.trajectory.values) {
      const Array& recorded = recording.values.at(path);
      const double error = mean_distance(prediction.scene.describe(path).layout, predicted, recorded);
      if (std::isnan(error)) continue;
      prediction.error[path] = error;
      evaluation.error[path] += error;
      ++counts[path];
    }
    for (const std::string& warning : rollouts[index].warnings) warnings.emplace_back(recording.name, warning);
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
    states.push_back(
        naming(recording, [&] { return state_to_estimate(scene, recording, FirstRow::exact, {}, warnings); }));
  }
  const Scene tracking = without_losses(scene, loss_names(scene, false));
  const auto estimates = share_numbers(recordings.size(), [&](std::size_t index) {
    return naming(recordings[index],
                  [&] { return estimate_from_first_rows(tracking, recordings[index], states[index]); });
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
