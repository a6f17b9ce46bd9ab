// The surface of a convex shape, cut into smooth parts. Pairs with a cylinder, an ellipsoid or a hull use these.
//
// The parts are numbered. A hull or a box has its vertices, then its faces, then its edges; a capsule in space has its
// two ends and its side; a cylinder is below; the others have one part.
#pragma once

#include <numbers>

#include "geometry/feature.hpp"

namespace saltus::inline geometry::collision::convex {

using Point = Vec3<double>;
using Solid = Shape<double>;

/// A feature's id is the two parts' numbers.
inline constexpr std::uint32_t part_bits = 15;
static_assert(6 * Hull::most_vertices < 1U << part_bits, "V + E + F = 2 E + 2 <= 6 V");

/// A cylinder's parts; those at its two ends alternate, the end at -x first.
/// A cap that lies flat has no one lowest point, so it stands on `feet` points that are fixed on its rim.
inline constexpr std::uint32_t side = 0, first_cap = 1, first_rim = 3, first_foot = 5, feet = 8;
/// A rim that lies flat across a line or another rim meets it twice. Its number then also says which of the two.
enum class Branch : std::uint32_t { only, left, right };
inline constexpr std::uint32_t branch_shift = 5;

/// A foot is a point that only faces can touch.
enum class Form { face, rim, ellipsoid, line, point, foot };

/// The polytope of a shape's core, or null if it is curved or has no faces.
const Hull* hull_of(ShapeKind kind, const Hull* own, bool planar);

template <class T>
Vec3<T> times(const Point& v, const Vec3<T>& half) {
  return {v.x * half.x, v.y * half.y, v.z * half.z};
}

template <class T>
Vec3<T> unit(const Vec3<T>& v) {
  return v / sqrt(dot(v, v));
}

/// What is left of `v` without its part along the unit vector `axis`.
template <class T>
Vec3<T> across(const Vec3<T>& axis, const Vec3<T>& v) {
  return v - dot(v, axis) * axis;
}

template <class T>
Vec3<T> vertex_of(const Shape<T>& shape, const Hull& hull, std::uint32_t vertex) {
  return shape.position + shape.rotation * times(hull.vertices()[vertex], shape.half);
}

/// In the shape's own axes. Normals scale by the cofactors of the scaling.
template <class T>
Vec3<T> face_normal(const Hull::Face& face, const Vec3<T>& half) {
  if (face.corners.size() == 2) return unit(times(face.normal, Vec3<T>{half.y, half.x, T(0.0)}));
  return unit(times(face.normal, Vec3<T>{half.y * half.z, half.x * half.z, half.x * half.y}));
}

/// From an ellipsoid's centre to where its normal is `direction`.
template <class T>
Vec3<T> ellipsoid_support(const Shape<T>& shape, const Vec3<T>& direction) {
  const auto stretched = [&](const Vec3<T>& v) {
    return Vec3<T>{v.x * shape.half.x, v.y * shape.half.y, v.z * shape.half.z};
  };
  return shape.rotation * stretched(unit(stretched(shape.rotation.transposed_times(direction))));
}

/// A part in the world. It refers to its shape.
template <class T>
struct Element {
  Element(const Shape<T>& whole, std::uint32_t number, bool is_planar)
      : shape(&whole),
        hull(hull_of(whole.kind, whole.hull, is_planar)),
        part(number),
        index(number),
        planar(is_planar),
        center(whole.position) {
    if (whole.kind <= ShapeKind::capsule) rounding = whole.radius;
    if (hull != nullptr) {
      place_on_hull();
    } else if (whole.kind == ShapeKind::cylinder) {
      place_on_cylinder();
    } else if (whole.kind == ShapeKind::capsule) {
      place_on_capsule();
    } else if (whole.kind == ShapeKind::plane) {
      form = Form::face;
      axis = whole.rotation.z;
    } else if (whole.kind == ShapeKind::ellipsoid) {
      form = Form::ellipsoid;
    }
  }

  bool is_round() const { return value(rounding) > 0.0 || form == Form::ellipsoid; }

  const Shape<T>* shape;
  const Hull* hull;
  std::uint32_t part;
  std::uint32_t index;  ///< Among the hull's vertices, faces or edges.
  bool planar;
  Form form = Form::point;
  Branch branch = Branch::only;
  Vec3<T> center;  ///< For a face, any point in its plane.
  Vec3<T> axis;    ///< Along a line, or out of a face. At the end of a capsule or cylinder, out along its axis.
  T half{};        ///< Half a line's length.
  T rounding{};    ///< The surface is this far from the point, line or face.

 private:
  void place_on_hull() {
    const std::size_t vertices = hull->vertices().size(), faces = hull->faces().size();
    if (part < vertices) {
      center = vertex_of(*shape, *hull, index);
    } else if (part < vertices + faces) {
      form = Form::face;
      index -= vertices;
      const Hull::Face& face = hull->faces()[index];
      center += shape->rotation * times(face.offset * face.normal, shape->half);
      axis = shape->rotation * face_normal(face, shape->half);
    } else {
      form = Form::line;
      index -= vertices + faces;
      const auto [from, to] = hull->edges()[index].ends;
      const Vec3<T> run = times(0.5 * (hull->vertices()[to] - hull->vertices()[from]), shape->half);
      center += shape->rotation * times(0.5 * (hull->vertices()[to] + hull->vertices()[from]), shape->half);
      half = norm(run);
      axis = shape->rotation * (run / half);
    }
  }

  void place_along_axis() {
    form = Form::line;
    axis = shape->rotation.x;
    half = shape->half.x;
    rounding = shape->radius;
  }

  void place_at_end(bool positive) {
    axis = positive ? shape->rotation.x : -shape->rotation.x;
    center += shape->half.x * axis;
  }

  void place_on_capsule() { part == side ? place_along_axis() : place_at_end(part == 2); }

  void place_on_cylinder() {
    branch = static_cast<Branch>(part >> branch_shift);
    index = part & ((1U << branch_shift) - 1);
    if (index == side) return place_along_axis();
    place_at_end(index % 2 == 0);
    form = index < first_rim ? Form::face : index < first_foot ? Form::rim : Form::foot;
    if (form != Form::foot) return;
    const std::uint32_t foot = (index - first_foot) / 2;
    const double angle = 2.0 * std::numbers::pi * foot / feet;
    center += shape->radius * (std::cos(angle) * shape->rotation.y + std::sin(angle) * shape->rotation.z);
  }
};

template <class T>
Solid values_of(const Shape<T>& shape) {
  return {shape.kind, value(shape.radius), value(shape.half), value(shape.position), value(shape.rotation), shape.hull};
}

}  // namespace saltus::inline geometry::collision::convex
