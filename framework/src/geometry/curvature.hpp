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

/// `axes` are orthonormal, with x along the normal in either sense. `surface` is the shape's own point of contact.
template <class T>
Curvature<T> curvature_of(const Shape<T>& shape, const Vec3<T>& surface, const Mat3<T>& axes) {
  if (shape.kind == ShapeKind::ellipsoid) return ellipsoid_curvature(shape, axes);
  if (shape.kind == ShapeKind::cylinder) return curvature_around(shape.rotation.x, shape.radius, axes);
  if (shape.kind > ShapeKind::capsule) return {};
  if (shape.kind == ShapeKind::capsule) {
    const Vec3<double> arm = value(surface - shape.position), normal = value(axes.x);
    const Vec3<double> core = arm - std::copysign(value(shape.radius), dot(arm, normal)) * normal;
    if (std::abs(dot(core, value(shape.rotation.x))) < value(shape.half.x) - 1e-9 * value(shape.radius))
      return curvature_around(shape.rotation.x, shape.radius, axes);
  }
  return {1.0 / shape.radius, T(0.0), 1.0 / shape.radius};
}

}  // namespace saltus::inline geometry
