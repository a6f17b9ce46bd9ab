// A feature is a pair of parts, one of each shape's core: the point, segment or box left when the radius is taken off.
#pragma once

#include <array>
#include <cstdint>
#include <saltus/plugin/contact_problem.hpp>

#include "geometry/narrow_phase.hpp"

namespace saltus::inline geometry::collision {

/// The lengths below are shares of the pair's size.
/// Between boxes each region reaches this far past its border, so that exactly aligned shapes rest well inside
/// theirs, and a contact that leaves one region has already entered the next.
inline constexpr double border = 1e-6;
/// The same for round shapes. Past a border their normal turns, so a contact would seem to be leaving.
inline constexpr double round_border = 1e-8;
/// A feature is offered until its extent is this far below zero.
inline constexpr double least_extent = 1e-8;

/// The least cosine between a feature's normal and the separating axis. Above cos 45, so one face of a box at most.
inline constexpr double facing = 0.75;
/// The sine of the angle by which a normal may be outside a part's cone: the raised corners of a rocking face count.
inline constexpr double rocking = 0.3;

/// Whether two lines cross clearly enough to have a normal. Round shapes that are more nearly parallel than this are
/// held at their ends, whose gaps differ from the crossing's by under 1e-8 of the radii.
inline bool lines_cross(double sine, double half_length, double radii) {
  return sine > 1e-7 && sine * half_length > 1e-4 * radii;
}

/// The sizes of a shape, without its derivatives or its place.
template <class T>
Shape<double> sizes_of(const Shape<T>& shape) {
  return {.kind = shape.kind, .radius = value(shape.radius), .half = value(shape.half), .hull = shape.hull};
}

/// m: a difference between two gaps of a pair that rounding alone can make.
inline double rounding_error(const Shape<double>& a, const Shape<double>& b, bool planar) {
  return 1e-11 * pair_size(a, b, planar) + 1e-14 * (bounding_radius(a) + bounding_radius(b));
}

/// A corner, edge or face, by the side of the centre that it lies on along each axis: 0 where it spans that axis.
/// A capsule's caps are (+-1, 0, 0) and its side is (0, 0, 0); in a planar scene (0, +-1, 0) is one straight flank.
struct Part {
  std::array<int, 3> side{};

  static Part at(std::size_t axis, int sign) {
    Part part;
    part.side[axis] = sign;
    return part;
  }
  std::uint32_t code() const {
    return static_cast<std::uint32_t>((side[0] + 1) | (side[1] + 1) << 2 | (side[2] + 1) << 4);
  }
  static Part from_code(std::uint32_t code) {
    const auto side_at = [&](int bit) { return static_cast<int>(code >> bit & 3U) - 1; };
    return {{side_at(0), side_at(2), side_at(4)}};
  }
};

struct Feature {
  Part a, b;

  std::uint32_t id() const { return a.code() | b.code() << 6; }
  static Feature from_id(std::uint32_t id) { return {Part::from_code(id), Part::from_code(id >> 6)}; }
};

/// How many of its own axes a shape's core extends along.
inline std::size_t core_axes(ShapeKind kind, bool planar) {
  return kind == ShapeKind::box ? (planar ? 2 : 3) : kind == ShapeKind::capsule ? 1 : 0;
}

template <class T>
T rounding_radius(const Shape<T>& shape) {
  return shape.kind <= ShapeKind::capsule ? shape.radius : T(0.0);
}

inline int sign_of(double x) { return x < 0.0 ? -1 : 1; }

/// The sum of the outward axes that meet at a part: the middle of its cone of normals.
template <class T>
Vec3<double> outward(const Shape<T>& shape, const Part& part) {
  Vec3<double> sum;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (part.side[axis] != 0) sum += static_cast<double>(part.side[axis]) * value(shape.rotation.column(axis));
  }
  return sum;
}

/// How far past its border a region reaches: `least` at touching. Neighbouring regions are prisms along different
/// normals, so away from touching they would leave a wedge between them; the reach grows with the gap to cover it.
template <class T>
T reach(double least, const T& gap) {
  return sqrt(least * least + 0.01 * (gap * gap));
}
template <class T>
T reach(ShapeKind second, double size, const T& gap) {
  return reach(size * (second == ShapeKind::box ? border : round_border), gap);
}

/// Whether a shape of the pair is a cylinder in a planar scene, which as_planar() makes the rectangle that it covers.
template <class T>
bool has_planar_cylinder(const Shape<T>& a, const Shape<T>& b, bool planar) {
  return planar && (a.kind == ShapeKind::cylinder || b.kind == ShapeKind::cylinder);
}
template <class T>
Shape<T> as_planar(const Shape<T>& shape) {
  if (shape.kind != ShapeKind::cylinder) return shape;
  return {ShapeKind::box, T(0.0), {shape.half.x, shape.radius, T(0.0)}, shape.position, shape.rotation};
}

/// Pairs are worked out with the later ShapeKind first, so a plane or a box comes before a capsule or a sphere.
template <class T>
bool in_order(const Shape<T>& a, const Shape<T>& b) {
  return a.kind >= b.kind;
}

}  // namespace saltus::inline geometry::collision
