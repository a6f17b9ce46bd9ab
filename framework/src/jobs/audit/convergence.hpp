// Whether a gradient is on its way to the reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

namespace saltus::inline jobs {

/// `distance_at` gives the gradient's distance from the reference when each step is divided by a refinement. Up to
/// `finest`, it must fall at least as the step to the power 0.37, over the last factors of 4 and of 16. The reference's
/// own error is no part of what a finer step could remove, so it is taken off first.
inline bool keeps_falling(const std::function<double(long)>& distance_at, long finest, double reference_error) {
  constexpr double least_order = 0.37;
  const auto falls_since = [&](long factor) {
    const long coarser = std::max(finest / factor, 1L);
    const double share = std::pow(static_cast<double>(coarser) / static_cast<double>(finest), least_order);
    return distance_at(finest) - reference_error < share * (distance_at(coarser) - reference_error);
  };
  return falls_since(4) && falls_since(16);
}

}  // namespace saltus::inline jobs
