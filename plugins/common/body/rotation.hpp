// An orientation as a parameter: a quaternion of any length, or an angle in a planar scene.
#pragma once

#include <saltus/plugin/parameters.hpp>

namespace saltus {

/// Settles the shape of a rotation. By default there is none.
template <class T>
void expect_rotation(Setup<T>& setup, Tensor<T>& rotation) {
  const bool planar = setup.dimension() == 2;
  if (rotation.empty()) setup.assign(rotation, planar ? Array(0.0) : Array{1.0, 0.0, 0.0, 0.0});
  setup.expect(rotation, {planar ? Extents{} : Extents{4}});
  setup.set_layout(rotation, planar ? Layout::angle : Layout::quaternion);
}

/// Refuses a quaternion that cannot be normalised.
template <class T>
void check_rotation(const Vector<T>& rotation, const Section& section, std::string_view key) {
  if (rotation.size() == 1 || std::isnormal(value(dot(rotation, rotation)))) return;
  section.fail(key, "a quaternion cannot be all zeros, or vast; no rotation is [1, 0, 0, 0]");
}

template <class T>
Mat3<T> rotation_matrix(const Vector<T>& rotation) {
  if (rotation.size() == 1) return Mat3<T>::about_z(rotation[0]);
  return Quaternion<T>{rotation[0], {rotation[1], rotation[2], rotation[3]}}.normalized().matrix();
}

/// The rotation vector from `from` to `to`, which are quaternions of any length: its square is their angle squared.
template <class T>
Vec3<T> turn_between(const Vector<T>& from, const Vector<T>& to) {
  const Quaternion<T> a{from[0], {from[1], from[2], from[3]}};
  const Quaternion<T> b{to[0], {to[1], to[2], to[3]}};
  return (b * a.conjugate()).normalized().rotation_vector();
}

}  // namespace saltus
