// A damped Hooke spring. With d and w the second end's position and velocity relative to the first's, n = d / |d|:
//   force on the first end = (stiffness (|d| - rest_length) + damping w.n) n,   and the opposite on the second
#pragma once

#include <saltus/plugin/geometry.hpp>

namespace saltus::spring {

/// m^2: ends nearer than the root of this count as coincident.
inline constexpr double coincident_square = 1e-24;

template <class T>
struct Law {
  T stiffness, damping, rest_length;

  /// Coincident ends have no n, so only stiffness * d is left: exact, with its derivative, at a rest length of zero.
  Vec3<T> force(const Vec3<T>& d, const Vec3<T>& w) const {
    const T square = dot(d, d);
    if (value(square) < coincident_square) return stiffness * d;
    const T inverse = 1.0 / sqrt(square);
    return (stiffness + inverse * (damping * inverse * dot(w, d) - stiffness * rest_length)) * d;
  }

  T energy(const Vec3<T>& d) const {
    const T stretch = norm(d) - rest_length;
    return 0.5 * stiffness * stretch * stretch;
  }
};

}  // namespace saltus::spring
