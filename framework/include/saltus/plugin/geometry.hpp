// Small vectors, rotations and shapes over any scalar. Their derivatives are right at zero spin.
// A planar scene uses the same types, with z = 0 and rotations about z.
#pragma once

#include <saltus/plugin/scalar.hpp>

namespace saltus {

template <class T>
struct Vec3 {
  T x{}, y{}, z{};

  const T& operator[](std::size_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  T& operator[](std::size_t axis) { return axis == 0 ? x : axis == 1 ? y : z; }

  static Vec3 constant(const Vec3<double>& v) { return {T(v.x), T(v.y), T(v.z)}; }

  friend Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
  friend Vec3 operator*(const T& s, const Vec3& a) { return {s * a.x, s * a.y, s * a.z}; }
  friend Vec3 operator*(double s, const Vec3& a) requires is_differentiated<T> { return {s * a.x, s * a.y, s * a.z}; }
  friend Vec3 operator/(const Vec3& a, const T& s) { return (1.0 / s) * a; }
  friend Vec3 operator/(const Vec3& a, double s) requires is_differentiated<T> { return (1.0 / s) * a; }
  friend Vec3 operator*(const Vec3& a, const T& s) { return s * a; }
  friend Vec3 operator*(const Vec3& a, double s) requires is_differentiated<T> { return s * a; }
  Vec3& operator+=(const Vec3& b) { return *this = *this + b; }
  Vec3& operator-=(const Vec3& b) { return *this = *this - b; }
};

template <class T>
inline Vec3<double> value(const Vec3<T>& a) {
  return {value(a.x), value(a.y), value(a.z)};
}
template <class T>
bool is_nothing(const Vec3<T>& a) {
  return is_nothing(a.x) && is_nothing(a.y) && is_nothing(a.z);
}
template <class T>
inline T dot(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
inline Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
/// In reverse mode these take a short piece of the tape.
SALTUS_API Var dot(const Vec3<Var>& a, const Vec3<Var>& b);
SALTUS_API Vec3<Var> cross(const Vec3<Var>& a, const Vec3<Var>& b);

/// The length has a kink at zero, where this gives it no derivative instead of NaN.
template <class T>
T norm(const Vec3<T>& a) {
  const T square = dot(a, a);
  return value(square) > 0.0 ? sqrt(square) : T(0.0);
}

/// A matrix by columns: for a rotation, the turned x, y and z axes. The default is the identity.
template <class T>
struct Mat3 {
  Vec3<T> x{T(1.0), T(0.0), T(0.0)}, y{T(0.0), T(1.0), T(0.0)}, z{T(0.0), T(0.0), T(1.0)};

  const Vec3<T>& column(std::size_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  static Mat3 constant(const Mat3<double>& m) {
    return {Vec3<T>::constant(m.x), Vec3<T>::constant(m.y), Vec3<T>::constant(m.z)};
  }
  static Mat3 about_z(const T& angle) {
    const T c = cos(angle);
    const T s = sin(angle);
    return {{c, s, T(0.0)}, {-s, c, T(0.0)}};
  }

  friend Vec3<T> operator*(const Mat3& m, const Vec3<T>& v) {
    if constexpr (std::is_same_v<T, Var>) return m.transposed().transposed_times(v);
    return v.x * m.x + v.y * m.y + v.z * m.z;
  }
  friend Mat3 operator*(const Mat3& a, const Mat3& b) { return {a * b.x, a * b.y, a * b.z}; }
  /// M^T v: for a rotation, v in the turned axes.
  Vec3<T> transposed_times(const Vec3<T>& v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
  Mat3 transposed() const { return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}; }
};

template <class T>
Mat3<double> value(const Mat3<T>& m) {
  return {value(m.x), value(m.y), value(m.z)};
}

template <class T>
struct Quaternion {
  T w{1.0};
  Vec3<T> v;

  /// The rotation by |turn| radians about `turn`.
  static Quaternion from_rotation_vector(const Vec3<T>& turn) {
    const T square = dot(turn, turn);
    if (value(square) < 1e-4) {  // The series of cos(a/2) and sin(a/2)/a, exact to rounding here.
      return {1.0 + square * (-1.0 / 8 + square * (1.0 / 384 - square * (1.0 / 46080))),
              (0.5 + square * (-1.0 / 48 + square * (1.0 / 3840))) * turn};
    }
    const T angle = sqrt(square);
    return {cos(0.5 * angle), (sin(0.5 * angle) / angle) * turn};
  }

  /// The inverse of from_rotation_vector, the short way round.
  Vec3<T> rotation_vector() const {
    const double side = value(w) < 0.0 ? -2.0 : 2.0;
    const T square = dot(v, v);
    if (value(square) < 1e-8) return (side * (1.0 + square * (1.0 / 6))) * v;
    const T sine = sqrt(square);
    return (side * atan2(sine, abs(w)) / sine) * v;
  }

  Quaternion conjugate() const { return {w, -v}; }
  Quaternion normalized() const {
    const T scale = 1.0 / sqrt(w * w + dot(v, v));
    return {scale * w, scale * v};
  }
  friend Quaternion operator*(const Quaternion& a, const Quaternion& b) {
    return {a.w * b.w - dot(a.v, b.v), a.w * b.v + b.w * a.v + cross(a.v, b.v)};
  }

  /// For a unit quaternion.
  Mat3<T> matrix() const {
    const Vec3<T> d = v + v;
    const Vec3<T> turn = w * d;
    const T xx = v.x * d.x, yy = v.y * d.y, zz = v.z * d.z, xy = v.x * d.y, xz = v.x * d.z, yz = v.y * d.z;
    return {{1.0 - (yy + zz), xy + turn.z, xz - turn.y},
            {xy - turn.z, 1.0 - (xx + zz), yz + turn.x},
            {xz + turn.y, yz - turn.x, 1.0 - (xx + yy)}};
  }
};

/// A moving frame: a body, a link, a particle or a named point. All in world axes.
template <class T>
struct Frame {
  Vec3<T> position;
  Mat3<T> rotation;
  Vec3<T> velocity;  ///< Of its origin.
  Vec3<T> spin;      ///< rad/s

  Vec3<T> velocity_at(const Vec3<T>& point) const { return velocity + cross(spin, point - position); }
};

enum class ShapeKind { sphere, capsule, box, cylinder, ellipsoid, hull, plane };

class Hull;  // In <saltus/plugin/hull.hpp>.

/// A collision shape, placed in some frame.
template <class T>
struct Shape {
  ShapeKind kind = ShapeKind::sphere;
  T radius{};  ///< Of a sphere, a capsule or a cylinder.
  /// A box's half edges, an ellipsoid's semi-axes, or the half edges of the box that a hull is scaled to fill; z = 0 if
  /// planar. A capsule's caps and a cylinder's ends are centred at x = +-half.x.
  Vec3<T> half;
  Vec3<T> position{};          ///< Of its centre; for a plane, any point on it.
  Mat3<T> rotation{};          ///< A plane's normal is rotation.z, and its other columns mean nothing.
  const Hull* hull = nullptr;  ///< Of a hull. The model that gives the shape keeps it alive.
};

}  // namespace saltus
