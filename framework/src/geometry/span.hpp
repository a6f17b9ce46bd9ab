// What a feature's formula gives, before the radii of spheres and capsules are taken off.
#pragma once

#include "geometry/feature.hpp"

namespace saltus::inline geometry::collision {

template <class T>
Vec3<T> signed_by(int sign, const Vec3<T>& v) {
  return sign < 0 ? -v : v;
}

/// The cores' nearest points are `from` and `from + distance * normal`.
template <class T>
struct Span {
  Vec3<T> from;
  Vec3<T> normal;
  T distance{};
  T extent{boundless};

  Span reversed() const { return {from + distance * normal, -normal, distance, extent}; }
};

/// `fallback` gives the normal where the two points coincide.
template <class T, class Fallback>
Span<T> between_points(const Vec3<T>& from, const Vec3<T>& to, double size, Fallback&& fallback) {
  const Vec3<T> offset = to - from;
  const T square = dot(offset, offset);
  if (value(square) < 1e-26 * size * size) {
    const Vec3<T> normal = fallback();
    return {from, normal, dot(normal, offset)};
  }
  const T distance = sqrt(square);
  return {from, offset / distance, distance};
}

}  // namespace saltus::inline geometry::collision
