#include "formats/recording/tidy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

namespace saltus::inline formats {
namespace {

void tidy_quaternions(const std::string& path, Recording& recording) {
  std::span<const double> previous;
  std::size_t unusable = 0;
  std::vector<double>& numbers = recording.values.at(path).data;
  for (std::size_t at = 0; at + 4 <= numbers.size(); at += 4) {
    const std::span<double> q(&numbers[at], 4);
    const double length = std::sqrt(std::inner_product(q.begin(), q.end(), q.begin(), 0.0));
    if (!std::isnormal(length)) {  // A tracker that has lost its target writes zeros.
      unusable += std::isnan(length) ? 0 : 1;
      std::fill(q.begin(), q.end(), std::nan(""));
      continue;
    }
    double divisor = std::abs(length - 1) < 1e-12 ? 1.0 : length;
    if (std::inner_product(previous.begin(), previous.end(), q.begin(), 0.0) < 0) divisor = -divisor;
    for (double& x : q) x /= divisor;
    previous = q;
  }
  if (unusable == 0) return;
  recording.warnings.push_back(
      fmt::format("{}: {} is no rotation in {} of the rows, and is left out there", recording.name, path, unusable));
}

/// An angle that jumps by over half a turn, yet stays within one turn, was wrapped.
void unwrap(std::vector<double>& angles) {
  constexpr double turn = 2 * std::numbers::pi;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (const double angle : angles) {
    lowest = std::fmin(lowest, angle);
    highest = std::fmax(highest, angle);
  }
  if (highest - lowest > 1.001 * turn) return;
  double previous = std::nan("");
  for (double& angle : angles) {
    if (std::abs(angle - previous) > turn / 2) angle -= turn * std::round((angle - previous) / turn);
    if (!std::isnan(angle)) previous = angle;
  }
}

void hold_over_gaps(Array& signal) {
  const std::size_t width = signal.size() / signal.shape[0];
  for (std::size_t i = width; i < signal.size(); ++i) {
    if (std::isnan(signal[i])) signal[i] = signal[i - width];
  }
}

}  // namespace

void tidy(const Quantity& quantity, Recording& recording) {
  if (quantity.layout == Layout::quaternion) tidy_quaternions(quantity.path, recording);
  Array& values = recording.values.at(quantity.path);
  if (quantity.layout == Layout::angle && values.size() == values.shape[0]) unwrap(values.data);
  if (quantity.role == Quantity::Role::signal) hold_over_gaps(values);
}

}  // namespace saltus::inline formats
