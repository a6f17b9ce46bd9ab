#include "formats/recording/tidy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>

#include "base/numbers.hpp"

namespace saltus::inline formats {
namespace {

void tidy_quaternions(const std::string& path, Recording& recording) {
  std::span<const double> previous;
  std::size_t unusable = 0;
  std::vector<double>& numbers = recording.values.at(path).data;
  for (std::size_t at = 0; at + 4 <= numbers.size(); at += 4) {
    const std::span<double> q(&numbers[at], 4);
    const double length = euclidean_norm(q);
    if (!std::isnormal(length)) {  // A tracker that has lost its target writes zeros.
      unusable += std::isnan(length) ? 0 : 1;
      std::fill(q.begin(), q.end(), std::nan(""));
      continue;
    }
    double divisor = std::abs(length - 1) < 1e-12 ? 1.0 : length;
    if (dot_product(previous, q) < 0) divisor = -divisor;
    for (double& x : q) x /= divisor;
    previous = q;
  }
  if (unusable == 0) return;
  recording.warnings.push_back(
      fmt::format("{}: {} is no rotation in {} of the rows, and is left out there", recording.name, path, unusable));
}

/// One number of a recorded path, row by row.
struct Series {
  Array* rows = nullptr;
  std::size_t index = 0;

  double& operator[](std::size_t row) const { return (*rows)[row * (rows->size() / rows->shape[0]) + index]; }
};

/// An angle that stays within one turn may have been wrapped. Each row gets the whole turns that bring it nearest to
/// where it was heading: by its recorded `rate` if there is one, and over a gap by its last change.
void unwrap(Series angle, Series rate, const std::vector<double>& time) {
  constexpr double turn = 2 * std::numbers::pi;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (std::size_t row = 0; row < time.size(); ++row) {
    lowest = std::fmin(lowest, angle[row]);
    highest = std::fmax(highest, angle[row]);
  }
  if (highest - lowest > 1.001 * turn) return;
  std::optional<std::size_t> last;
  double last_change = 0, last_interval = HUGE_VAL;
  for (std::size_t row = 0; row < time.size(); ++row) {
    if (std::isnan(angle[row])) continue;
    if (last) {
      const double interval = time[row] - time[*last];
      double expected = interval > 2.5 * last_interval ? last_change * interval / last_interval : 0.0;
      if (rate.rows != nullptr) {
        // The rate counts only where the angle bears it out: it may be noisy, or have jumped in an impact.
        const double by_rate = (rate[row] + rate[*last]) / 2 * interval;
        if (std::abs(std::remainder(angle[row] - angle[*last] - by_rate, turn)) < turn / 8) expected = by_rate;
      }
      const double turns = std::round((angle[row] - angle[*last] - expected) / turn);
      if (std::isfinite(turn * turns)) angle[row] -= turn * turns;
      last_change = angle[row] - angle[*last];
      last_interval = interval;
    }
    last = row;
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
  const auto recorded = recording.values.find(quantity.rate);
  Array* rates =
      recorded != recording.values.end() && recorded->second.shape == values.shape ? &recorded->second : nullptr;
  if (quantity.layout == Layout::angle && values.size() == values.shape[0]) unwrap({&values}, {rates}, recording.time);
  for (const std::size_t index : quantity.periodic) unwrap({&values, index}, {rates, index}, recording.time);
  if (quantity.role == Quantity::Role::signal) hold_over_gaps(values);
}

}  // namespace saltus::inline formats
