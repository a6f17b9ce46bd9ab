// Finiteness of values and, for Jets, of their derivatives, which Ceres' own isfinite() ignores.
#pragma once

#include <cmath>
#include <saltus/plugin/geometry.hpp>
#include <saltus/plugin/vector.hpp>

namespace saltus::inline autodiff {

/// Thrown inside a step. The rollout adds the step, the time and the plugin.
struct NotFinite {};

inline bool is_finite(double x) { return std::isfinite(x); }
inline bool is_finite(const Var& x) { return std::isfinite(x.value); }
inline bool is_finite(const Jet& x) { return std::isfinite(x.a + x.v.sum()); }

template <class T>
bool is_finite(const Vector<T>& numbers) {
  if constexpr (!is_differentiated<T>) {
    double zero = 0;  // Or NaN.
    for (const double number : numbers.values()) zero += 0.0 * number;
    return zero == 0.0;
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!is_finite(numbers[i])) return false;
  }
  return true;
}

template <class T>
void require_finite(const T& x) {
  if (!is_finite(x)) throw NotFinite{};
}

}  // namespace saltus::inline autodiff
