// Not API. The inside of the scalar of reverse mode; plugin/scalar.hpp says what may be done with one.
#pragma once

#include <cmath>
#include <saltus/detail/tape.hpp>

namespace saltus::detail {

/// Arithmetic on constants records nothing.
struct Var {
  double value = 0;
  Slot slot = 0;

  constexpr Var() = default;
  constexpr explicit Var(double constant) : value(constant) {}
  constexpr Var(double number, Slot adjoint) : value(number), slot(adjoint) {}

  /// f(x), given its value and derivative.
  static Var unary(double f, const Var& x, double by_x) {
    return {f, x.slot == 0 ? 0 : active_tape->record(x.slot, by_x, 0, 0.0)};
  }
  /// f(x, y), given its value and partial derivatives.
  static Var binary(double f, const Var& x, double by_x, const Var& y, double by_y) {
    return {f, (x.slot | y.slot) == 0 ? 0 : active_tape->record(x.slot, by_x, y.slot, by_y)};
  }

  friend Var operator+(const Var& x, const Var& y) {
    if (x.slot == 0 || y.slot == 0) return {x.value + y.value, x.slot | y.slot};
    return {x.value + y.value, active_tape->record(x.slot, 1.0, y.slot, 1.0)};
  }
  friend Var operator-(const Var& x, const Var& y) {
    if (y.slot == 0) return {x.value - y.value, x.slot};
    return {x.value - y.value, active_tape->record(x.slot, 1.0, y.slot, -1.0)};
  }
  friend Var operator*(const Var& x, const Var& y) {
    const bool by_x = x.slot != 0 && (y.slot != 0 || y.value != 0.0);  // A constant zero hides the other factor.
    const bool by_y = y.slot != 0 && (x.slot != 0 || x.value != 0.0);
    return {x.value * y.value, by_x || by_y ? active_tape->record(x.slot, y.value, y.slot, x.value) : 0};
  }
  friend Var operator/(const Var& x, const Var& y) {
    const double quotient = x.value / y.value;
    if ((x.slot | y.slot) == 0) return Var(quotient);
    const double inverse = 1.0 / y.value;
    return binary(quotient, x, inverse, y, -quotient * inverse);
  }
  friend Var operator-(const Var& x) { return unary(-x.value, x, -1.0); }
  friend Var operator+(const Var& x) { return x; }

  friend Var operator+(const Var& x, double y) { return {x.value + y, x.slot}; }
  friend Var operator+(double x, const Var& y) { return y + x; }
  friend Var operator-(const Var& x, double y) { return {x.value - y, x.slot}; }
  friend Var operator-(double x, const Var& y) { return unary(x - y.value, y, -1.0); }
  friend Var operator*(const Var& x, double y) { return y == 0.0 ? Var(x.value * y) : unary(x.value * y, x, y); }
  friend Var operator*(double x, const Var& y) { return y * x; }
  friend Var operator/(const Var& x, double y) { return x / Var(y); }
  friend Var operator/(double x, const Var& y) { return Var(x) / y; }

  template <class X>
  Var& operator+=(const X& other) {
    return *this = *this + other;
  }
  template <class X>
  Var& operator-=(const X& other) {
    return *this = *this - other;
  }
  template <class X>
  Var& operator*=(const X& other) {
    return *this = *this * other;
  }
  template <class X>
  Var& operator/=(const X& other) {
    return *this = *this / other;
  }

  friend bool operator==(const Var& x, const Var& y) { return x.value == y.value; }
  friend bool operator==(const Var& x, double y) { return x.value == y; }
  friend auto operator<=>(const Var& x, const Var& y) { return x.value <=> y.value; }
  friend auto operator<=>(const Var& x, double y) { return x.value <=> y; }

  friend Var sqrt(const Var& x) {
    const double root = std::sqrt(x.value);
    return unary(root, x, 0.5 / root);
  }
  friend Var exp(const Var& x) {
    const double power = std::exp(x.value);
    return unary(power, x, power);
  }
  friend Var tanh(const Var& x) {
    const double t = std::tanh(x.value);
    return unary(t, x, 1.0 - t * t);
  }
  friend Var tan(const Var& x) {
    const double t = std::tan(x.value);
    return unary(t, x, 1.0 + t * t);
  }
  friend Var log(const Var& x) { return unary(std::log(x.value), x, 1.0 / x.value); }
  friend Var sin(const Var& x) { return unary(std::sin(x.value), x, std::cos(x.value)); }
  friend Var cos(const Var& x) { return unary(std::cos(x.value), x, -std::sin(x.value)); }
  friend Var asin(const Var& x) { return unary(std::asin(x.value), x, 1.0 / std::sqrt(1.0 - x.value * x.value)); }
  friend Var acos(const Var& x) { return unary(std::acos(x.value), x, -1.0 / std::sqrt(1.0 - x.value * x.value)); }
  friend Var atan(const Var& x) { return unary(std::atan(x.value), x, 1.0 / (1.0 + x.value * x.value)); }
  friend Var abs(const Var& x) { return unary(std::abs(x.value), x, std::copysign(1.0, x.value)); }
  friend Var atan2(const Var& y, const Var& x) {
    const double scale = 1.0 / (x.value * x.value + y.value * y.value);
    return binary(std::atan2(y.value, x.value), y, x.value * scale, x, -y.value * scale);
  }
  friend Var pow(const Var& x, double power) {
    return unary(std::pow(x.value, power), x, power * std::pow(x.value, power - 1.0));
  }
  friend Var pow(double x, const Var& power) { return pow(Var(x), power); }
  friend Var pow(const Var& x, const Var& power) {
    const double f = std::pow(x.value, power.value);
    return binary(f, x, power.value * std::pow(x.value, power.value - 1.0), power,
                  x.value > 0.0 ? f * std::log(x.value) : 0.0);
  }
};

// Makes the friends above visible to qualified names.
Var sqrt(const Var& x);
Var exp(const Var& x);
Var log(const Var& x);
Var sin(const Var& x);
Var cos(const Var& x);
Var tan(const Var& x);
Var asin(const Var& x);
Var acos(const Var& x);
Var atan(const Var& x);
Var tanh(const Var& x);
Var abs(const Var& x);
Var atan2(const Var& y, const Var& x);
Var pow(const Var& x, double power);
Var pow(double x, const Var& power);
Var pow(const Var& x, const Var& power);

}  // namespace saltus::detail
