// A number and its time derivative, over any scalar. A gap's formula run on these gives its rates exactly.
#pragma once

#include <saltus/plugin/geometry.hpp>

namespace saltus::inline geometry::collision {

template <class T>
struct Dual {
  T now{}, rate{};

  Dual() = default;
  explicit Dual(double constant) : now(constant) {}
  Dual(const T& number, const T& derivative) : now(number), rate(derivative) {}

  friend double value(const Dual& x) { return saltus::value(x.now); }

  friend Dual operator+(const Dual& x, const Dual& y) { return {x.now + y.now, x.rate + y.rate}; }
  friend Dual operator-(const Dual& x, const Dual& y) { return {x.now - y.now, x.rate - y.rate}; }
  friend Dual operator*(const Dual& x, const Dual& y) { return {x.now * y.now, x.rate * y.now + x.now * y.rate}; }
  friend Dual operator/(const Dual& x, const Dual& y) {
    const T quotient = x.now / y.now;
    return {quotient, (x.rate - quotient * y.rate) / y.now};
  }
  friend Dual operator-(const Dual& x) { return {-x.now, -x.rate}; }

  friend Dual operator+(const Dual& x, double y) { return {x.now + y, x.rate}; }
  friend Dual operator+(double x, const Dual& y) { return y + x; }
  friend Dual operator-(const Dual& x, double y) { return {x.now - y, x.rate}; }
  friend Dual operator-(double x, const Dual& y) { return {x - y.now, -y.rate}; }
  friend Dual operator*(const Dual& x, double y) { return {x.now * y, x.rate * y}; }
  friend Dual operator*(double x, const Dual& y) { return y * x; }
  friend Dual operator/(double x, const Dual& y) { return Dual(x) / y; }

  Dual& operator+=(const Dual& y) { return *this = *this + y; }
  Dual& operator-=(const Dual& y) { return *this = *this - y; }

  friend Dual sqrt(const Dual& x) {
    const T root = saltus::sqrt(x.now);
    return {root, 0.5 * x.rate / root};
  }
  friend Dual abs(const Dual& x) { return saltus::value(x.now) < 0.0 ? -x : x; }
};

template <class T>
Vec3<Dual<T>> with_rate(const Vec3<T>& v, const Vec3<T>& rate) {
  return {{v.x, rate.x}, {v.y, rate.y}, {v.z, rate.z}};
}
template <class T>
Vec3<T> now_of(const Vec3<Dual<T>>& v) {
  return {v.x.now, v.y.now, v.z.now};
}
template <class T>
Vec3<T> rate_of(const Vec3<Dual<T>>& v) {
  return {v.x.rate, v.y.rate, v.z.rate};
}

}  // namespace saltus::inline geometry::collision
