// The root finder of all guards.
#pragma once

#include <boost/math/tools/toms748_solve.hpp>

namespace saltus::inline base {

/// A time at which f is within `tolerance` of zero, or else the first that rounding allows past its crossing.
/// f is positive at `early`, and negative at `late`.
template <class Function>
double bracketed_root(Function f, double early, double late, double at_early, double at_late, double tolerance) {
  if (at_late >= -tolerance) return late;
  if (early >= late || at_early <= 0.0) return early;  // Two readings at one time may differ, where friction turns.
  std::uintmax_t evaluations = 50;
  const auto snapped = [&](double time) {
    const double number = f(time);
    return std::abs(number) <= tolerance ? 0.0 : number;
  };
  return boost::math::tools::toms748_solve(snapped, early, late, at_early, at_late,
                                           boost::math::tools::eps_tolerance<double>(48), evaluations)
      .second;
}

}  // namespace saltus::inline base
