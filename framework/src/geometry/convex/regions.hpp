// Where a part ends: in place, and in the normals that it can have.
#pragma once

#include "geometry/convex/element.hpp"

namespace saltus::inline geometry::collision::convex {

/// Directions with a larger cosine than this lie beside each other: they are within 0.01 rad.
inline constexpr double beside = 0.99995;

/// The least of measure(i, half, local) over i < count. It is found in doubles, and only that one is differentiated.
template <class T, class Measure>
T least_of(std::size_t count, const Vec3<T>& half, const Vec3<T>& local, Measure&& measure) {
  std::size_t best = 0;
  double least = boundless;
  for (std::size_t i = 0; i < count; ++i) {
    const double next = measure(i, value(half), value(local));
    if (!(next < least)) continue;
    least = next;
    best = i;
  }
  if constexpr (is_differentiated<T>) {
    return measure(best, half, local);
  } else {
    return least;
  }
}

/// m: how far inside a face's outline the foot of `place` is.
template <class T>
T inside_face(const Element<T>& face, const Vec3<T>& place) {
  const Shape<T>& shape = *face.shape;
  if (shape.kind == ShapeKind::plane) return T(boundless);
  if (face.hull == nullptr) {
    const Vec3<T> radial = across(face.axis, place - face.center);
    return 0.5 * (shape.radius - dot(radial, radial) / shape.radius);
  }
  const std::vector<std::uint32_t>& corners = face.hull->faces()[face.index].corners;
  const Vec3<T> normal = shape.rotation.transposed_times(face.axis);
  const auto inside_side = [&]<class S>(std::size_t i, const Vec3<S>& half, const Vec3<S>& local) -> S {
    const Point& from = face.hull->vertices()[corners[i]];
    const Vec3<S> run = times(face.hull->vertices()[corners[i + 1 == corners.size() ? 0 : i + 1]] - from, half);
    const Vec3<S> offset = local - times(from, half);
    if (face.planar) return dot(run, offset) / norm(run);
    if constexpr (std::is_same_v<S, T>) {
      return dot(normal, cross(run, offset)) / norm(run);
    } else {
      return dot(value(normal), cross(run, offset)) / norm(run);
    }
  };
  return least_of(corners.size(), shape.half, shape.rotation.transposed_times(place - shape.position), inside_side);
}

/// The unit vector from a cylinder's axis to a place on its rim.
template <class T>
Vec3<T> radial_at(const Element<T>& end, const Vec3<T>& place) {
  return across(end.axis, place - end.center) / end.shape->radius;
}

/// The sine of the angle by which `normal` is inside a part's cone of normals, which is minus the steepest
/// rise along it on any way out of the part. A way along the unit vector `level` does not count, nor does the way
/// from a rim onto its cap.
template <class T>
T inside_cone(const Element<T>& element, const Vec3<T>& normal, const Point& level = {}) {
  const Shape<T>& shape = *element.shape;
  if (element.hull == nullptr) {
    const bool is_end =
        element.form != Form::line && shape.kind != ShapeKind::sphere && element.form != Form::ellipsoid;
    if (!is_end || std::abs(dot(value(element.axis), level)) > beside) return T(1.0);
    return dot(normal, element.axis);
  }
  const Hull& hull = *element.hull;
  const Vec3<T> own_normal = shape.rotation.transposed_times(normal);
  if (element.form == Form::line) {
    const auto [first, second] = hull.edges()[element.index].faces;
    const Vec3<T> turned = cross(shape.rotation.transposed_times(element.axis), own_normal);
    return smaller(-dot(turned, face_normal(hull.faces()[first], shape.half)),
                   dot(turned, face_normal(hull.faces()[second], shape.half)));
  }
  const std::vector<std::uint32_t>& neighbors = hull.star(element.index).neighbors;
  const Point own_level = value(shape.rotation).transposed_times(level);
  const auto fall = [&]<class S>(std::size_t i, const Vec3<S>& half, const Vec3<S>& local) -> S {
    const Vec3<S> way = unit(times(hull.vertices()[neighbors[i]] - hull.vertices()[element.index], half));
    return std::abs(dot(value(way), own_level)) > beside ? S(1.0) : -dot(way, local);
  };
  return least_of(neighbors.size(), shape.half, own_normal, fall);
}

/// The middle of an edge's or a rim's cone of normals. A round line has none.
template <class T>
Point outward(const Element<T>& element, const Vec3<T>& place) {
  if (element.form == Form::rim) return unit(value(element.axis) + value(radial_at(element, place)));
  if (element.hull == nullptr) return {};
  Point sum;
  for (const std::uint32_t face : element.hull->edges()[element.index].faces)
    sum += face_normal(element.hull->faces()[face], value(element.shape->half));
  return value(element.shape->rotation) * unit(sum);
}

}  // namespace saltus::inline geometry::collision::convex
