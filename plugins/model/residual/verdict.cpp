#include "verdict.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <saltus/threads.hpp>

#include "network/statistics.hpp"

namespace saltus::residual {
namespace {

constexpr std::size_t most_windows = 200;
/// In a state's own unit. A smaller error is rounding, and says nothing.
constexpr double least_error = 1e-12;
/// The mean gain must exceed this many of its standard errors.
constexpr double margin = 2;

std::vector<Stretch> windows_of(const std::vector<Stretch>& stretches, const Comparison& comparison, double duration) {
  std::vector<Stretch> windows;
  for (const Stretch& stretch : stretches) {
    const std::vector<double>& time = stretch.recording->time;
    const std::size_t end = stretch.first + stretch.rows;
    for (std::size_t first = stretch.first, last = first + 1; last < end; first = last++) {
      if (!comparison.can_start(*stretch.recording, first)) continue;
      if (time[end - 1] - time[first] < 1.5 * duration) last = end - 1;  // A short remainder would say little.
      while (last + 1 < end && time[last + 1] - time[first] <= duration * (1 + 1e-9)) ++last;
      windows.push_back({stretch.recording, first, last - first + 1});
    }
  }
  return evenly_chosen(windows, most_windows);
}

/// For each state, the mean over rows of its distance from the recording. Nothing if the rollout diverges.
std::optional<std::vector<double>> distances(const Scene& scene, const Comparison& comparison, const Stretch& window) {
  std::vector<double> errors;
  try {
    errors = comparison.predict(scene, window).error;
  } catch (const JobError&) {
    return std::nullopt;
  }
  std::vector<double> means(comparison.states().size());
  for (std::size_t at = 0; at < errors.size();) {
    for (std::size_t k = 0; k < means.size(); ++k) {
      double square = 0;
      for (const std::size_t end = at + element_count(comparison.states()[k].shape_in_time); at < end; ++at) {
        if (!std::isnan(errors[at])) square += errors[at] * errors[at];
      }
      means[k] += std::sqrt(square) / static_cast<double>(window.rows - 1);
    }
  }
  return means;
}

}  // namespace

std::vector<Stretch> evenly_chosen(const std::vector<Stretch>& stretches, std::size_t most) {
  std::vector<Stretch> chosen(std::min(stretches.size(), most));
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = stretches[k * stretches.size() / chosen.size()];
  return chosen;
}

std::string doubt_about(const Scene& corrected, const Scene& plain, const Comparison& comparison,
                        const std::vector<Stretch>& held_out) {
  const std::vector<Stretch> windows = windows_of(held_out, comparison, plain.duration());
  std::vector<std::optional<std::vector<double>>> with(windows.size()), without(windows.size());
  parallel_for(windows.size(), [&](std::size_t w) {
    without[w] = distances(plain, comparison, windows[w]);
    with[w] = distances(corrected, comparison, windows[w]);
  });

  std::vector<double> gains(windows.size());
  for (std::size_t k = 0; k < comparison.states().size(); ++k) {
    network::Statistic before, after;
    for (std::size_t w = 0; w < windows.size(); ++w) {
      if (!without[w]) continue;
      if (!with[w]) return "a rollout over held-out data diverges with it";
      before.add((*without[w])[k]);
      after.add((*with[w])[k]);
    }
    if (before.count() == 0) return {};  // The plain scene always diverges, so it is nothing to fall back to.
    if (before.mean() < least_error) continue;
    if (after.mean() > before.mean()) {
      return fmt::format("in rollouts over held-out data, the mean error of {} is {:.3g} with it and {:.3g} without",
                         comparison.states()[k].path, after.mean(), before.mean());
    }
    for (std::size_t w = 0; w < windows.size(); ++w) {
      if (without[w]) gains[w] += ((*without[w])[k] - (*with[w])[k]) / before.mean();
    }
  }

  network::Statistic gain;
  for (const double each : gains) gain.add(each);
  if (gain.mean() > margin * gain.deviation() / std::sqrt(std::max(gain.count() - 1, 1.0))) return {};
  return fmt::format("in {} rollouts over held-out data, it gains no more than chance would", windows.size());
}

}  // namespace saltus::residual
