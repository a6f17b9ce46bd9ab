// Where two shapes touch. Shapes are in world coordinates, in any order, and at most one is a plane.
//
// The work is split so that derivatives are smooth: find_features() decides in doubles which features (corner on
// face, edge across edge, cap on side) are near, and proximity() evaluates one of them by a formula without
// branches. In a planar scene all centres have z = 0, rotations are about z, and boxes have half.z = 0.
// Every tolerance is a share of pair_size(), so the unit of length does not matter.
#pragma once

#include <algorithm>
#include <cstdint>
#include <saltus/plugin/hull.hpp>
#include <vector>

namespace saltus::inline geometry {

template <class T>
struct Proximity {
  T gap{};         ///< m; negative in overlap.
  Vec3<T> normal;  ///< Unit, from the first shape to the second.
  Vec3<T> point;   ///< Midway between the two surfaces.
  /// m from the point to the edge of the region where this feature is the right one; positive inside.
  /// Large and constant where there is no edge, as on a plane.
  T extent{};
};

/// The motion of a shape's centre, in world axes.
template <class T>
struct Twist {
  Vec3<T> velocity, spin;
};

template <class T>
struct MovingProximity : Proximity<T> {
  Vec3<T> normal_rate, point_rate;  ///< The time derivatives of `normal` and `point`.
};

/// The radius of a ball about the centre that holds the shape; not for planes.
inline double bounding_radius(const Shape<double>& shape) {
  if (shape.kind == ShapeKind::sphere) return shape.radius;
  if (shape.kind == ShapeKind::capsule) return shape.radius + shape.half.x;
  if (shape.kind == ShapeKind::cylinder) return norm(Vec3<double>{shape.half.x, shape.radius});
  if (shape.kind == ShapeKind::ellipsoid) return std::max({shape.half.x, shape.half.y, shape.half.z});
  return norm(shape.half);
}

/// Half the least width; not for planes.
inline double half_thickness(const Shape<double>& shape, bool planar) {
  if (shape.kind <= ShapeKind::capsule) return shape.radius;
  if (shape.kind == ShapeKind::cylinder) return std::min(shape.radius, shape.half.x);
  const double least = std::min({shape.half.x, shape.half.y, planar ? shape.half.x : shape.half.z});
  return shape.kind == ShapeKind::hull ? least * shape.hull->half_width() : least;
}

/// m/rad: the most that turning about its centre can change a gap.
inline double swing_radius(const Shape<double>& shape) {
  if (shape.kind == ShapeKind::sphere) return 0.0;
  return shape.kind == ShapeKind::capsule ? shape.half.x : bounding_radius(shape);
}

/// m: the length that a pair's tolerances are shares of, which is the smaller half thickness. A plane has none.
inline double pair_size(const Shape<double>& a, const Shape<double>& b, bool planar) {
  if (a.kind == ShapeKind::plane) return half_thickness(b, planar);
  if (b.kind == ShapeKind::plane) return half_thickness(a, planar);
  return std::min(half_thickness(a, planar), half_thickness(b, planar));
}

/// Appends, in rising order, the features whose gap is below `margin` and whose extent is above -1e-8 pair_size().
/// Their ids are below 2^30.
/// Resting faces give the corners of their common polygon. An id stays the same while the shapes slide and rock.
SALTUS_API void find_features(const Shape<double>& a, const Shape<double>& b, bool planar, double margin,
                              std::vector<std::uint32_t>& features);

/// Stays finite and smooth outside the feature's region and in overlap. Compiled for double, Jet and Var.
template <class T>
SALTUS_API Proximity<T> proximity(const Shape<T>& a, const Shape<T>& b, bool planar, std::uint32_t feature);

/// The same while the shapes move.
template <class T>
SALTUS_API MovingProximity<T> moving_proximity(const Shape<T>& a, const Twist<T>& of_a, const Shape<T>& b,
                                               const Twist<T>& of_b, bool planar, std::uint32_t feature);

/// The distance; in overlap, minus the depth. Between two boxes, and for a cylinder, ellipsoid or hull that is not
/// close, it is a lower bound on the distance that is zero only at touching.
SALTUS_API double separation(const Shape<double>& a, const Shape<double>& b, bool planar);

}  // namespace saltus::inline geometry
