// Lists of numbers as vectors.
#pragma once

#include <cmath>
#include <numeric>
#include <span>

namespace saltus::inline base {

inline double dot_product(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline double euclidean_norm(std::span<const double> x) { return std::sqrt(dot_product(x, x)); }

}  // namespace saltus::inline base
