#include "jobs/fit/noise.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "jobs/fit/median.hpp"

namespace saltus::inline jobs {
namespace {

/// It removes a cubic, and has the standard deviation of white noise in the series: 70 = 1 + 16 + 36 + 16 + 1.
double fourth_difference(std::span<const double> x, std::size_t at, std::size_t stride) {
  const double outer = x[at] + x[at + 4 * stride], inner = x[at + stride] + x[at + 3 * stride];
  return (outer - 4 * inner + 6 * x[at + 2 * stride]) / std::sqrt(70.0);
}

double noise_at_stride(std::span<const double> series, std::size_t stride) {
  std::vector<double> sizes;
  for (std::size_t at = 0; at + 4 * stride < series.size(); ++at) {
    sizes.push_back(std::abs(fourth_difference(series, at, stride)));
  }
  return deviation_per_median * median(std::move(sizes));
}

/// The correlation at which sums over `rows` rows have `inflation` times the variance that white noise gives. It dies
/// out within those rows, since longer blocks have shown no more.
double correlation_for(double inflation, double rows) {
  double low = 0, high = std::exp(-1 / rows);
  for (int halving = 0; halving < 40; ++halving) {
    const double r = (low + high) / 2;
    const double found = (1 + r) / (1 - r) - 2 * r * (1 - std::pow(r, rows)) / (rows * (1 - r) * (1 - r));
    (found < inflation ? low : high) = r;
  }
  return low;
}

}  // namespace

double noise_of_first(std::span<const double> series) {
  std::vector<double> measured;
  std::ranges::copy_if(series, std::back_inserter(measured), [](double x) { return !std::isnan(x); });
  if (measured.size() < 5) return 0;
  const double from_row_to_row = noise_at_stride(measured, 1);
  // Filtered noise shows whole only over several rows. Doubling the stride raises a random walk's differences by
  // 1.4, and those of smooth motion by 16.
  double noise = from_row_to_row;
  for (std::size_t stride = 2; 16 * stride <= measured.size(); stride *= 2) {
    const double wider = noise_at_stride(measured, stride);
    if (wider > 2 * noise || wider < noise) break;
    noise = wider;
  }
  const double first = std::abs(fourth_difference(measured, 0, 1));
  return first > 4 * from_row_to_row ? std::max(noise, std::sqrt(70.0) * first) : noise;
}

ErrorModel model_errors(std::span<const double> residuals) {
  const auto rows = static_cast<double>(residuals.size());
  double variance = 0, from_row_to_row = 0;
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    variance += residuals[i] * residuals[i] / rows;
    if (i > 0) from_row_to_row += std::pow(residuals[i] - residuals[i - 1], 2) / (2 * (rows - 1));
  }

  // Under white noise, m blocks give variance * chi^2(m) / m, which passes this bound with a chance under e^-4.
  double long_run = variance, block_rows = 0;
  for (std::size_t count = residuals.size() / 2; count > 0; count /= 2) {
    double squares = 0;
    for (std::size_t block = 0, i = 0; block < count; ++block) {
      double sum = 0;
      for (; i < (block + 1) * residuals.size() / count; ++i) sum += residuals[i];
      squares += sum * sum / rows;
    }
    const double share = 4 / static_cast<double>(count);
    if (squares <= std::max(long_run, variance * (1 + 2 * std::sqrt(share) + 2 * share))) continue;
    long_run = squares;
    block_rows = rows / static_cast<double>(count);
  }
  if (block_rows == 0) return {.white = variance};

  const double white = std::min(variance, from_row_to_row), excess = long_run - white;
  const double persistent = std::max(variance - white, excess / block_rows);
  // A variance from m blocks is itself unsure, by what Student's t with m degrees of freedom adds to a 95% interval.
  return {white, persistent * (1 + 2.5 * block_rows / rows), correlation_for(excess / persistent, block_rows)};
}

}  // namespace saltus::inline jobs
