// How a shape's surface bends where it touches.
#pragma once

#include <saltus/plugin/contact.hpp>

namespace saltus::inline geometry {

/// That of a cylinder whose normal is `axes.x`, or of a rim that is tilted against it.
template <class T>
Curvature<T> curvature_around(const Vec3<T>& axis, const T& radius, const Mat3<T>& axes) {
  const Vec3<T> across = axes.transposed_times(cross(axes.x, axis));
  const T sine = norm(across);
  if (!(value(sine) > 1e-6)) return {};
  const T scale = 1.0 / (sine * radius);
  return {scale * across.y * across.y, scale * across.y * across.z, scale * across.z * across.z};
}

/// The inverse of the Hessian of the support function |A n|, along the surface.
template <class T>
Curvature<T> ellipsoid_curvature(const Shape<T>& shape, const Mat3<T>& axes) {
  const auto stretched = [&](const Vec3<T>& direction) {
    const Vec3<T> own = shape.rotation.transposed_times(direction);
    return Vec3<T>{shape.half.x * own.x, shape.half.y * own.y, shape.half.z * own.z};
  };
  const Vec3<T> n = stretched(axes.x), y = stretched(axes.y), z = stretched(axes.z);
  const T support = norm(n);
  const auto radii = [&](const Vec3<T>& a, const Vec3<T>& b) {
    return (dot(a, b) - dot(a, n) * dot(b, n) / (support * support)) / support;
  };
  const T yy = radii(y, y), yz = radii(y, z);
  const T zz = value(shape.half.z) > 0.0 ? radii(z, z) : yy;  // An ellipse bends alike out of its plane.
  const T determinant = yy * zz - yz * yz;
  return {zz / determinant, -yz / determinant, yy / determinant};
}

/// Along its axis a capsule's curvature fades over this share of its radius, so that a force does not jump at a cap.
inline constexpr double cap_blend = 0.5;

/// `axes` are orthonormal, with x along the normal in either sense. `surface` is the shape's own point of contact.
/// Against a shape that is not round, a capsule counts as its ball.
template <class T>
Curvature<T> curvature_of(const Shape<T>& shape, ShapeKind other, const Vec3<T>& surface, const Mat3<T>& axes) {
  if (shape.kind == ShapeKind::ellipsoid) return ellipsoid_curvature(shape, axes);
  if (shape.kind == ShapeKind::cylinder) return curvature_around(shape.rotation.x, shape.radius, axes);
  if (shape.kind > ShapeKind::capsule) return {};
  const Curvature<T> ball{1.0 / shape.radius, T(0.0), 1.0 / shape.radius};
  if (shape.kind == ShapeKind::sphere || (other > ShapeKind::capsule && other != ShapeKind::ellipsoid)) return ball;
  const Vec3<T> arm = surface - shape.position;
  const Vec3<T> core = arm - (value(dot(arm, axes.x)) < 0.0 ? -shape.radius : shape.radius) * axes.x;
  const T inside =
      clamped((shape.half.x - abs(dot(core, shape.rotation.x))) / (cap_blend * shape.radius), T(0.0), T(1.0));
  const T share = inside * inside * (3.0 - 2.0 * inside);
  const Curvature<T> side = curvature_around(shape.rotation.x, shape.radius, axes);
  return {ball.yy + share * (side.yy - ball.yy), share * side.yz, ball.zz + share * (side.zz - ball.zz)};
}

}  // namespace saltus::inline geometry
