#include "prediction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace saltus::residual {
namespace {

std::span<const double> row_of(const Array& values, std::size_t row) {
  const std::size_t width = values.size() / values.shape[0];
  return {values.data.data() + row * width, width};
}

/// Empty if the recording lacks the path.
std::span<const double> row_of(const Recording& recording, const std::string& path, std::size_t row) {
  const auto found = recording.values.find(path);
  return found == recording.values.end() ? std::span<const double>() : row_of(found->second, row);
}

Recording cut(const Stretch& stretch) {
  const Recording& whole = *stretch.recording;
  Recording part{.name = whole.name};
  for (std::size_t k = 0; k < stretch.rows; ++k)
    part.time.push_back(whole.time[stretch.first + k] - whole.time[stretch.first]);
  for (const auto& [path, values] : whole.values) {
    const std::span<const double> first = row_of(values, stretch.first);
    Array& rows =
        part.values[path] = {values.shape, std::vector(first.data(), first.data() + stretch.rows * first.size())};
    rows.shape[0] = stretch.rows;
  }
  return part;
}

std::size_t nearest(const std::vector<double>& times, double time) {
  const auto after = std::lower_bound(times.begin() + 1, times.end() - 1, time);
  return static_cast<std::size_t>(after - times.begin()) - (time - after[-1] < *after - time ? 1 : 0);
}

}  // namespace

Comparison::Comparison(std::vector<Quantity> states, const std::vector<Quantity>& signals)
    : states_(std::move(states)) {
  for (const Quantity& state : states_) paths_.push_back(state.path);
  for (const Quantity& signal : signals) paths_.push_back(signal.path);
}

void Comparison::check(const Recording& recording) const {
  const auto recorded = [&](const Quantity& state) { return recording.values.contains(state.path); };
  if (std::none_of(states_.begin(), states_.end(), recorded)) {
    throw InputError(fmt::format("{} has no columns for {}, or any other state that is to be corrected", recording.name,
                                 states_[0].path));
  }
  for (const auto& [path, values] : recording.values) {
    if (values.shape.empty() || values.shape[0] != recording.time.size() || recording.time.empty()) {
      throw InputError(fmt::format("{}: {} needs one row for each time", recording.name, path));
    }
  }
  for (const Quantity& state : states_) {
    if (!recorded(state)) continue;
    if (row_of(recording, state.path, 0).size() != element_count(state.shape_in_time)) {
      throw InputError(fmt::format("{}: {} must have {} numbers in each row", recording.name, state.path,
                                   element_count(state.shape_in_time)));
    }
    if (state.rate.empty() || recording.values.contains(state.rate)) continue;
    throw InputError(fmt::format("{} has {} but not {}; a residual starts from every row, so it needs both",
                                 recording.name, state.path, state.rate));
  }
}

bool Comparison::can_start(const Recording& recording, std::size_t row) const {
  for (const Quantity& state : states_) {
    const std::span<const double> now = row_of(recording, state.path, row),
                                  next = row_of(recording, state.path, row + 1);
    for (std::size_t i = 0; i < now.size(); ++i) {
      if (std::isnan(now[i]) && !std::isnan(next[i])) return false;
    }
  }
  return true;
}

Prediction Comparison::predict(const Scene& scene, const Stretch& stretch) const {
  const Recording part = cut(stretch);
  Prediction prediction{.scene = scene.following(part)};
  // Rows are step boundaries, so asking for more than there are steps gives them all.
  const auto frames =
      static_cast<std::size_t>(part.time.back() / scene.duration() * static_cast<double>(scene.steps()));
  const Trajectory motion =
      simulate(prediction.scene, {.rows = stretch.rows == 2 ? 2 : frames + 2 * stretch.rows, .paths = paths_})
          .trajectory;
  for (const std::string& path : paths_) {
    const std::span<const double> start = row_of(motion.values.at(path), 0);
    prediction.input.insert(prediction.input.end(), start.begin(), start.end());
  }
  for (std::size_t row = 1; row < stretch.rows; ++row) {
    const std::size_t instant = nearest(motion.time, part.time[row]);
    prediction.time.push_back(motion.time[instant]);
    for (const Quantity& state : states_) {
      const std::span<const double> predicted = row_of(motion.values.at(state.path), instant);
      const std::span<const double> recorded = row_of(part, state.path, row);
      const bool flipped = state.layout == Layout::quaternion &&
                           std::inner_product(recorded.begin(), recorded.end(), predicted.begin(), 0.0) < 0;
      for (std::size_t i = 0; i < predicted.size(); ++i) {
        const double wanted = recorded.empty() ? std::numeric_limits<double>::quiet_NaN() : recorded[i];
        prediction.error.push_back(flipped ? predicted[i] + wanted : predicted[i] - wanted);
      }
    }
  }
  return prediction;
}

Array Comparison::pull_back(const Prediction& prediction, std::span<const double> derivative,
                            const std::string& path) const {
  Trajectory seed{.time = prediction.time};
  const std::size_t rows = seed.time.size();
  const double* numbers = derivative.data();
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Quantity& state : states_) {
      Array& values = seed.values[state.path];
      values.shape = state.shape_in_time;
      values.shape.insert(values.shape.begin(), rows);
      const std::size_t width = element_count(state.shape_in_time);
      values.data.insert(values.data.end(), numbers, numbers + width);
      numbers += width;
    }
  }
  return saltus::pull_back(prediction.scene, seed, {path}, {.mode = Mode::reverse}).gradient.at(path);
}

}  // namespace saltus::residual
