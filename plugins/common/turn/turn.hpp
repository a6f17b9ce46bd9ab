// The difference of two orientations, as residuals for a loss.
#pragma once

#include <saltus/plugin/geometry.hpp>
#include <saltus/plugin/vector.hpp>

namespace saltus {

/// The rotation vector from `from` to `to`, which are quaternions of any length: its square is their angle squared.
template <class T>
Vec3<T> turn_between(const Vector<T>& from, const Vector<T>& to) {
  const Quaternion<T> a{from[0], {from[1], from[2], from[3]}};
  const Quaternion<T> b{to[0], {to[1], to[2], to[3]}};
  return (b * a.conjugate()).normalized().rotation_vector();
}

}  // namespace saltus
