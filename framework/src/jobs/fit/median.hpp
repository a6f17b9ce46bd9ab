// The size of noise, measured so that outliers do not count.
#pragma once

#include <algorithm>
#include <vector>

namespace saltus::inline jobs {

/// The standard deviation of Gaussian noise over the median of its magnitude.
inline constexpr double deviation_per_median = 1.4826;

/// Zero for no numbers.
inline double median(std::vector<double> numbers) {
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + static_cast<std::ptrdiff_t>(numbers.size() / 2);
  std::nth_element(numbers.begin(), middle, numbers.end());
  return *middle;
}

}  // namespace saltus::inline jobs
