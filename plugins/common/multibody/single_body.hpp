// A tree of one free body needs no recursion: about its centre of mass it obeys Euler's equations,
//   I dw/dt = torque - w x I w.
#pragma once

#include "multibody/solid.hpp"

namespace saltus::multibody {

/// The principal axes of an inertia, each in the place of the frame's axis that it is nearest to.
Mat3<double> principal_axes(const Symmetric<double>& inertia);

template <class T>
class EulerEquations {
 public:
  /// `principal` is the inertia in `axes`, which are the body's own if null.
  void prepare(const Symmetric<T>& principal, const Mat3<double>* axes) {
    is_diagonal_ = axes == nullptr;
    const Vec3<T>& moments = principal.diagonal;
    inertia_ = is_diagonal_ ? principal : principal.turned(Mat3<T>::constant(*axes));
    inverse_ = is_diagonal_ ? Symmetric<T>{{1.0 / moments.x, 1.0 / moments.y, 1.0 / moments.z}} : inertia_.inverse();
    const Vec3<double> m = value(moments);
    anisotropy_ = std::max({std::abs(m.y - m.z) / m.x, std::abs(m.z - m.x) / m.y, std::abs(m.x - m.y) / m.z});
  }

  /// All of the inverse inertia, for a body that is isotropic or turns about z alone.
  const T& inverse_moment() const { return inverse_.diagonal.z; }

  // The vectors are in world axes.
  Vec3<T> angular_acceleration(const Mat3<T>& rotation, const Vec3<T>& spin, const Vec3<T>& torque) const {
    const Vec3<T> own = rotation.transposed_times(spin);
    return rotation * times(inverse_, rotation.transposed_times(torque) - cross(own, times(inertia_, own)));
  }
  T kinetic_energy(const Mat3<T>& rotation, const Vec3<T>& spin) const {
    const Vec3<T> own = rotation.transposed_times(spin);
    return 0.5 * dot(own, times(inertia_, own));
  }
  /// Calls set(i, j, entry) for the upper triangle of the inverse inertia in world axes.
  template <class Set>
  void inverse_inertia(const Mat3<T>& rotation, Set set) const {
    const Mat3<T> rows = rotation.transposed();
    for (std::size_t i = 0; i < 3; ++i) {
      const Vec3<T> row = times(inverse_, rows.column(i));
      for (std::size_t j = i; j < 3; ++j) set(i, j, dot(row, rows.column(j)));
    }
  }

  /// 1/s: a bound on how fast the spin changes. It holds about a principal axis too, where it is the rate at which a
  /// perturbation turns or grows.
  double gyroscopic_rate(const Vec3<double>& spin) const { return anisotropy_ * norm(spin); }

 private:
  Vec3<T> times(const Symmetric<T>& matrix, const Vec3<T>& x) const {
    return is_diagonal_ ? scaled(matrix.diagonal, x) : matrix * x;
  }

  Symmetric<T> inertia_, inverse_;
  bool is_diagonal_ = true;
  double anisotropy_ = 0;
};

}  // namespace saltus::multibody
