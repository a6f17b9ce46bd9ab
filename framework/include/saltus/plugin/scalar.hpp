// The three scalars that every plugin is compiled for: double, Jet (forward mode) and Var (reverse mode).
//
// Writing a law once for all three:
//  - Make constants with T(2.0); `2.0 * x`, `x + 1.0` and `x > 0.0` work as they stand.
//  - Call sqrt, sin, pow and the like as saltus::sqrt, or unqualified inside namespace saltus.
//  - value(x) drops the derivative. Use it to decide, never to compute.
//  - Never skip work because a T equals zero: its derivative may not.
//  - sqrt(0) has no derivative. Branch on the square first.
#pragma once

// Jet must be visible across libraries, even where they are built with hidden visibility.
#pragma GCC visibility push(default)
#include <ceres/jet.h>
#pragma GCC visibility pop

#include <cmath>
#include <saltus/detail/var.hpp>
#include <type_traits>

namespace saltus {

/// Use both through arithmetic, comparisons and the functions below. Their members are not API.
using Jet = ceres::Jet<double, 4>;
using Var = detail::Var;

template <class T>
inline constexpr bool is_differentiated = !std::is_same_v<T, double>;

inline double value(double x) { return x; }
inline double value(const Jet& x) { return x.a; }
inline double value(const Var& x) { return x.value; }

/// Whether no variable of this pass moves x. Then, and only then, work may be skipped because of its value.
inline bool is_constant(double /*x*/) { return true; }
inline bool is_constant(const Jet& x) { return x.v.isZero(0.0); }
inline bool is_constant(const Var& x) { return x.slot == 0; }

/// Whether x is zero and stays so.
template <class T>
bool is_nothing(const T& x) {
  return value(x) == 0.0 && is_constant(x);
}

/// The number `number` with the derivative of x.
inline double with_value(double /*x*/, double number) { return number; }
inline Jet with_value(const Jet& x, double number) { return {number, x.v}; }
inline Var with_value(const Var& x, double number) { return {number, x.slot}; }

/// x + s y, as one node on the tape where s is a constant.
template <class T>
T add_scaled(const T& x, const T& s, const T& y) {
  if constexpr (std::is_same_v<T, Var>) {
    if (s.slot == 0) {
      const double sum = x.value + s.value * y.value;
      if (y.slot == 0 || s.value == 0.0) return {sum, x.slot};
      return {sum, detail::active_tape->record(x.slot, 1.0, y.slot, s.value)};
    }
  }
  return x + s * y;
}

// One name for each function, whatever the scalar.
#define SALTUS_SCALAR_FUNCTION(name) \
  using std::name;                   \
  using ceres::name;                 \
  using detail::name;
SALTUS_SCALAR_FUNCTION(sqrt)
SALTUS_SCALAR_FUNCTION(exp)
SALTUS_SCALAR_FUNCTION(log)
SALTUS_SCALAR_FUNCTION(sin)
SALTUS_SCALAR_FUNCTION(cos)
SALTUS_SCALAR_FUNCTION(tan)
SALTUS_SCALAR_FUNCTION(asin)
SALTUS_SCALAR_FUNCTION(acos)
SALTUS_SCALAR_FUNCTION(atan)
SALTUS_SCALAR_FUNCTION(tanh)
SALTUS_SCALAR_FUNCTION(abs)
#undef SALTUS_SCALAR_FUNCTION
using ceres::atan2;
using ceres::pow;
using detail::atan2;
using detail::pow;
using std::atan2;
using std::pow;

/// At a tie these return the first argument, in every scalar.
template <class T>
T larger(const T& x, const T& y) {
  return value(x) >= value(y) ? x : y;
}
template <class T>
T smaller(const T& x, const T& y) {
  return value(x) <= value(y) ? x : y;
}
template <class T>
T clamped(const T& x, const T& lower, const T& upper) {
  return smaller(larger(x, lower), upper);
}

}  // namespace saltus
