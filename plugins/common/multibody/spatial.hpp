// Six-dimensional motions and forces, and the inertias that map one to the other.
#pragma once

#include <algorithm>
#include <saltus/plugin/geometry.hpp>
#include <saltus/plugin/lanes.hpp>
#include <utility>

namespace saltus::multibody {

template <class T>
struct Pose {
  Mat3<T> rotation;
  Vec3<T> position;

  static Pose constant(const Pose<double>& p) { return {Mat3<T>::constant(p.rotation), Vec3<T>::constant(p.position)}; }
  Vec3<T> operator*(const Vec3<T>& point) const { return position + rotation * point; }
  Pose operator*(const Pose& inner) const { return {rotation * inner.rotation, *this * inner.position}; }
};

/// Rodrigues' formula, for a unit axis.
template <class T>
Mat3<T> rotation_about(const Vec3<T>& axis, const T& angle) {
  const T c = cos(angle);
  const Vec3<T> s = sin(angle) * axis;
  const Vec3<T> t = (1.0 - c) * axis;
  const T xy = t.x * axis.y, xz = t.x * axis.z, yz = t.y * axis.z;
  return {{c + t.x * axis.x, xy + s.z, xz - s.y},
          {xy - s.z, c + t.y * axis.y, yz + s.x},
          {xz + s.y, yz - s.x, c + t.z * axis.z}};
}

/// Of a rotation matrix, by Shepperd's method: from the largest of w, x, y and z, which it makes positive.
template <class T>
Quaternion<T> quaternion_of(const Mat3<T>& m) {
  const Mat3<double> plain = value(m);
  const double trace = plain.x.x + plain.y.y + plain.z.z;
  if (trace >= std::max({plain.x.x, plain.y.y, plain.z.z}))
    return Quaternion<T>{1.0 + m.x.x + m.y.y + m.z.z, {m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x}}.normalized();
  const std::size_t i = plain.x.x >= std::max(plain.y.y, plain.z.z) ? 0 : plain.y.y >= plain.z.z ? 1 : 2;
  const std::size_t j = (i + 1) % 3, k = (i + 2) % 3;
  Quaternion<T> q{m.column(j)[k] - m.column(k)[j]};
  q.v[i] = 1.0 + m.column(i)[i] - m.column(j)[j] - m.column(k)[k];
  q.v[j] = m.column(i)[j] + m.column(j)[i];
  q.v[k] = m.column(i)[k] + m.column(k)[i];
  return q.normalized();
}

template <class Numbers>
auto vector_at(const Numbers& numbers, std::size_t first) {
  return Vec3<std::remove_cvref_t<decltype(numbers[0])>>{numbers[first], numbers[first + 1], numbers[first + 2]};
}

template <class Numbers>
auto quaternion_at(const Numbers& numbers, std::size_t first) {
  return Quaternion<std::remove_cvref_t<decltype(numbers[0])>>{numbers[first], vector_at(numbers, first + 1)};
}

/// The frame that `body` carries at an offset in its own axes.
template <class T>
Frame<T> carried(const Frame<T>& body, const Vec3<T>& offset) {
  const Vec3<T> arm = body.rotation * offset;
  return {body.position + arm, body.rotation, body.velocity + cross(body.spin, arm), body.spin};
}

/// A motion (spin, and velocity at the origin) or a force (torque about the origin, and force).
template <class T>
struct Spatial {
  Vec3<T> angular, linear;

  friend Spatial operator+(const Spatial& a, const Spatial& b) { return {a.angular + b.angular, a.linear + b.linear}; }
  friend Spatial operator-(const Spatial& a, const Spatial& b) { return {a.angular - b.angular, a.linear - b.linear}; }
  friend Spatial operator*(const T& s, const Spatial& a) { return {s * a.angular, s * a.linear}; }
  Spatial& operator+=(const Spatial& b) { return *this = *this + b; }
};

// The products below also take doubles with Lanes, so that one transpose serves both.
using saltus::cross;
using saltus::dot;

inline Lanes dot(const Vec3<double>& a, const Vec3<Lanes>& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3<Lanes> cross(const Vec3<double>& a, const Vec3<Lanes>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline Vec3<Lanes> cross(const Vec3<Lanes>& a, const Vec3<double>& b) { return cross(-b, a); }

template <class A, class B>
using SpatialProduct = Spatial<decltype(A() * B())>;

template <class T, class X>
Vec3<X> unturned(const Mat3<T>& rotation, const Vec3<X>& v) {
  return {dot(rotation.x, v), dot(rotation.y, v), dot(rotation.z, v)};
}

template <class T, class X>
Spatial<X> times(const Spatial<T>& a, const X& s) {
  return {{a.angular.x * s, a.angular.y * s, a.angular.z * s}, {a.linear.x * s, a.linear.y * s, a.linear.z * s}};
}

/// The linear part of a motion, at a point other than the origin.
template <class X, class T>
Vec3<X> velocity_at(const Spatial<X>& motion, const Vec3<T>& point) {
  return motion.linear + cross(motion.angular, point);
}

/// A force and a torque at a point, as a force about the origin.
template <class X, class T>
Spatial<X> wrench_at(const Vec3<T>& point, const Vec3<X>& force, const Vec3<X>& torque) {
  return {torque + cross(point, force), force};
}

/// The power of a force along a motion.
template <class T, class X>
X power(const Spatial<T>& motion, const Spatial<X>& force) {
  return dot(motion.angular, force.angular) + dot(motion.linear, force.linear);
}

/// The rate of change of a motion that is carried along at the velocity v.
template <class A, class B>
SpatialProduct<A, B> cross_motion(const Spatial<A>& v, const Spatial<B>& motion) {
  return {cross(v.angular, motion.angular), cross(v.angular, motion.linear) + cross(v.linear, motion.angular)};
}

/// The same for a force: power(cross_motion(v, m), f) = -power(m, cross_force(v, f)).
template <class A, class B>
SpatialProduct<A, B> cross_force(const Spatial<A>& v, const Spatial<B>& force) {
  return {cross(v.angular, force.angular) + cross(v.linear, force.linear), cross(v.angular, force.linear)};
}

template <class T>
struct Symmetric {
  Vec3<T> diagonal;
  Vec3<T> off;  ///< xy, xz, yz

  /// a b^T, for parallel vectors.
  static Symmetric outer(const Vec3<T>& a, const Vec3<T>& b) {
    return {{a.x * b.x, a.y * b.y, a.z * b.z}, {a.x * b.y, a.x * b.z, a.y * b.z}};
  }

  friend Symmetric operator+(const Symmetric& a, const Symmetric& b) {
    return {a.diagonal + b.diagonal, a.off + b.off};
  }
  friend Symmetric operator-(const Symmetric& a, const Symmetric& b) {
    return {a.diagonal - b.diagonal, a.off - b.off};
  }
  template <class X>
  Vec3<X> operator*(const Vec3<X>& v) const {
    return {diagonal.x * v.x + off.x * v.y + off.y * v.z, off.x * v.x + diagonal.y * v.y + off.z * v.z,
            off.y * v.x + off.z * v.y + diagonal.z * v.z};
  }

  Symmetric inverse() const {
    const Vec3<T>& d = diagonal;
    const Symmetric adjugate{{d.y * d.z - off.z * off.z, d.x * d.z - off.y * off.y, d.x * d.y - off.x * off.x},
                             {off.y * off.z - off.x * d.z, off.x * off.z - off.y * d.y, off.x * off.y - off.z * d.x}};
    const T determinant = d.x * adjugate.diagonal.x + off.x * adjugate.off.x + off.y * adjugate.off.y;
    return {adjugate.diagonal / determinant, adjugate.off / determinant};
  }

  /// R S R^T
  Symmetric turned(const Mat3<T>& rotation) const {
    const Mat3<T> rows = rotation.transposed();
    const Vec3<T> x = *this * rows.x, y = *this * rows.y, z = *this * rows.z;
    return {{dot(rows.x, x), dot(rows.y, y), dot(rows.z, z)}, {dot(rows.x, y), dot(rows.x, z), dot(rows.y, z)}};
  }
};

/// Of a rigid body, about the origin. In this form inertias add, and a mass of zero needs no care.
template <class T>
struct Inertia {
  T mass{};
  Vec3<T> moment;  ///< The mass times its centre.
  Symmetric<T> rotational;

  Inertia& operator+=(const Inertia& b) {
    return *this = {mass + b.mass, moment + b.moment, rotational + b.rotational};
  }
  template <class X>
  Spatial<X> operator*(const Spatial<X>& motion) const {
    return {rotational * motion.angular + cross(moment, motion.linear),
            mass * motion.linear + cross(motion.angular, moment)};
  }

  /// The same body, placed at `pose`. The parallel-axis terms are 2 (p . u) 1 - p u^T - u p^T.
  Inertia placed(const Pose<T>& pose) const {
    const Vec3<T>& p = pose.position;
    const Vec3<T> half_shift = (0.5 * mass) * p;
    const Vec3<T> u = pose.rotation * moment + half_shift;
    const Vec3<T> d = u + u;
    const T x = p.x * d.x, y = p.y * d.y, z = p.z * d.z;
    const Symmetric<T> turned = rotational.turned(pose.rotation);
    return {mass,
            u + half_shift,
            {turned.diagonal + Vec3<T>{y + z, x + z, x + y},
             turned.off - Vec3<T>{p.x * u.y + p.y * u.x, p.x * u.z + p.z * u.x, p.y * u.z + p.z * u.y}}};
  }
};

/// Of a body with others hanging from it by free joints: any symmetric 6 by 6 matrix.
template <class T>
struct ArticulatedInertia {
  Symmetric<T> angular, linear;
  Mat3<T> mixed;  ///< From a linear acceleration to a torque.

  static ArticulatedInertia rigid(const Inertia<T>& body) {
    const Vec3<T>& h = body.moment;
    const T zero(0.0);
    return {body.rotational,
            {{body.mass, body.mass, body.mass}, {}},
            {{zero, h.z, -h.y}, {-h.z, zero, h.x}, {h.y, -h.x, zero}}};
  }

  Spatial<T> operator*(const Spatial<T>& motion) const {
    return {angular * motion.angular + mixed * motion.linear,
            mixed.transposed_times(motion.angular) + linear * motion.linear};
  }

  /// Subtracts a b^T, for parallel a and b.
  void reduce(const Spatial<T>& a, const Spatial<T>& b) {
    const ArticulatedInertia whole = std::exchange(*this, {{}, {}, {{}, {}, {}}});
    add_reduced(whole, a, b);
  }

  /// Adds child - a b^T, for parallel a and b.
  void add_reduced(const ArticulatedInertia& child, const Spatial<T>& a, const Spatial<T>& b) {
    angular = angular + (child.angular - Symmetric<T>::outer(a.angular, b.angular));
    linear = linear + (child.linear - Symmetric<T>::outer(a.linear, b.linear));
    mixed.x += child.mixed.x - b.linear.x * a.angular;
    mixed.y += child.mixed.y - b.linear.y * a.angular;
    mixed.z += child.mixed.z - b.linear.z * a.angular;
  }
};

}  // namespace saltus::multibody
