// The gap, normal, point and extent of one feature. Each is a distance between points, lines and planes.
#include "geometry/convex/convex.hpp"
#include "geometry/dual.hpp"
#include "geometry/span.hpp"

namespace saltus::inline geometry {
namespace collision {
namespace {

/// A part, extended without end: a point, a line or a face.
template <class T>
struct Element {
  enum Form { point, line, face };

  Element(const Shape<T>& whole, const Part& which, bool planar)
      : shape(whole), part(which), axes(core_axes(whole.kind, planar)), center(whole.position) {
    std::size_t spanned = 0;
    for (std::size_t k = 0; k < axes; ++k) {
      if (part.side[k] == 0) {
        ++spanned;
        axis = k;
      } else {
        center += signed_by(part.side[k], shape.half[k] * shape.rotation.column(k));
      }
    }
    if (spanned == 0) return;
    form = line;
    if (spanned + 1 < (planar ? 2U : 3U)) return;
    for (std::size_t k = 0; k < 3; ++k) {
      if (part.side[k] == 0) continue;
      form = face;
      axis = k;
    }
  }

  /// Along a line, or normal to a face.
  const Vec3<T>& direction() const { return shape.rotation.column(axis); }

  /// Lowers `extent` to the distance from a point's foot on this element to the part's nearest end.
  void bound_by_ends(const Vec3<T>& place, T& extent) const {
    for (std::size_t k = 0; k < axes; ++k) {
      if (part.side[k] != 0) continue;
      extent = smaller(extent, shape.half[k] - abs(dot(place - center, shape.rotation.column(k))));
    }
  }

  /// Lowers `extent` to how far `away` is inside the part's cone of normals. An axis that runs beside the other's
  /// line is left out, so that parallel shapes keep a contact at both ends while they rock.
  void bound_by_cone(const Vec3<T>& away, const Element& other, T& extent) const {
    for (std::size_t k = 0; k < axes; ++k) {
      if (part.side[k] == 0) continue;
      const Vec3<T>& column = shape.rotation.column(k);
      if (other.form == line && std::abs(dot(value(column), value(other.direction()))) > 0.95) continue;
      const T along = dot(away, column);
      extent = smaller(extent, part.side[k] < 0 ? -along : along);
    }
  }

  const Shape<T>& shape;
  Part part;
  std::size_t axes;
  Vec3<T> center;
  Form form = point;
  std::size_t axis = 0;
};

template <class T>
Span<T> face_to_point(const Element<T>& face, const Element<T>& point) {
  const Vec3<T> normal = signed_by(face.part.side[face.axis], face.direction());
  const T height = dot(normal, point.center - face.center);
  Span<T> span{point.center - height * normal, normal, height};
  face.bound_by_ends(point.center, span.extent);
  return span;
}

/// From a point or a line to a point. The normal turns with their offset.
template <class T>
Span<T> round_to_point(const Element<T>& round, const Element<T>& point, double size) {
  Vec3<T> foot = round.center;
  if (round.form == Element<T>::line) foot += dot(point.center - foot, round.direction()) * round.direction();
  Span<T> span = between_points(foot, point.center, size, [&] {
    if (round.shape.kind != ShapeKind::box) return round.shape.rotation.y;
    const Vec3<double> middle = outward(round.shape, round.part);
    return Vec3<T>::constant(middle / norm(middle));
  });
  const Vec3<T> away = point.center - foot;
  round.bound_by_ends(point.center, span.extent);
  round.bound_by_cone(away, point, span.extent);
  if (point.axes > 0) point.bound_by_cone(-away, round, span.extent);
  return span;
}

template <class T>
Span<T> line_to_line(const Element<T>& a, const Element<T>& b, double size) {
  const Vec3<T> across = cross(a.direction(), b.direction());
  const T sine_squared = dot(across, across);
  if (value(sine_squared) < 1e-20) {  // Parallel lines do not cross anywhere; the ends' features take over.
    Span<T> span = round_to_point(a, b, size);
    span.extent = T(-10.0 * size);
    return span;
  }
  const Vec3<T> offset = b.center - a.center;
  const Vec3<double> apart =
      a.shape.kind == ShapeKind::box ? outward(a.shape, a.part) - outward(b.shape, b.part) : value(offset);
  const Vec3<T> normal = signed_by(sign_of(dot(apart, value(across))), across / sqrt(sine_squared));
  const T along_a = dot(cross(offset, b.direction()), across) / sine_squared;
  const T along_b = dot(cross(offset, a.direction()), across) / sine_squared;
  return {a.center + along_a * a.direction(), normal, dot(normal, offset),
          smaller(a.shape.half[a.axis] - abs(along_a), b.shape.half[b.axis] - abs(along_b))};
}

template <class T>
Span<T> between_cores(const Shape<T>& a, const Shape<T>& b, bool planar, const Feature& feature, double size) {
  if (a.kind == ShapeKind::sphere) {
    return between_points(a.position, b.position, size, [] { return Vec3<T>::constant({0.0, 1.0, 0.0}); });
  }
  const Element<T> first(a, feature.a, planar);
  const Element<T> second(b, feature.b, planar);
  if (first.form == Element<T>::face) return face_to_point(first, second);
  if (second.form == Element<T>::face) return face_to_point(second, first).reversed();
  if (second.form == Element<T>::point) return round_to_point(first, second, size);
  if (first.form == Element<T>::point) return round_to_point(second, first, size).reversed();
  return line_to_line(first, second, size);
}

template <class T>
bool is_corner_on_plane(const Shape<T>& a, const Shape<T>& b) {
  return a.kind == ShapeKind::plane && b.kind != ShapeKind::cylinder && b.kind != ShapeKind::ellipsoid;
}

/// The feature is a hull's vertex, or a corner of the core: bit k is set on the positive side of axis k.
template <class T>
Vec3<T> corner_of(const Shape<T>& shape, bool planar, std::uint32_t corner) {
  if (shape.kind == ShapeKind::hull) return convex::vertex_of(shape, *shape.hull, corner);
  Vec3<T> place = shape.position;
  const auto move = [&](std::uint32_t bit, const T& half, const Vec3<T>& axis) {
    place += ((corner & bit) != 0 ? half : -half) * axis;
  };
  if (shape.kind != ShapeKind::sphere) move(1, shape.half.x, shape.rotation.x);
  if (shape.kind == ShapeKind::box) move(2, shape.half.y, shape.rotation.y);
  if (shape.kind == ShapeKind::box && !planar) move(4, shape.half.z, shape.rotation.z);
  return place;
}

template <class T>
Proximity<T> on_plane(const Shape<T>& plane, const Shape<T>& shape, const Vec3<T>& place) {
  const Vec3<T>& normal = plane.rotation.z;
  const T radius = rounding_radius(shape);
  const T gap = dot(normal, place - plane.position) - radius;
  return {gap, normal, place - (radius + 0.5 * gap) * normal, T(boundless)};
}

template <class T>
Proximity<T> between_shapes(const Shape<T>& a, const Shape<T>& b, bool planar, std::uint32_t feature) {
  if (convex::is_needed(a, b)) return convex::proximity_of(a, b, planar, feature);
  const double size = pair_size(sizes_of(a), sizes_of(b), planar);
  const Span<T> span = between_cores(a, b, planar, Feature::from_id(feature), size);
  const T gap = span.distance - rounding_radius(a) - rounding_radius(b);
  return {gap, span.normal, span.from + (rounding_radius(a) + 0.5 * gap) * span.normal,
          b.kind == ShapeKind::sphere ? span.extent + round_border * size : span.extent + reach(b.kind, size, gap)};
}

template <class T>
bool is_still(const Vec3<T>& rate) {
  const auto is_zero = [](const T& x) { return value(x) == 0.0 && is_constant(x); };
  return is_zero(rate.x) && is_zero(rate.y) && is_zero(rate.z);
}

/// `place` is fixed in the shape.
template <class T>
MovingProximity<T> moving_on_plane(const Shape<T>& plane, const Twist<T>& of_plane, const Shape<T>& shape,
                                   const Twist<T>& of_shape, const Vec3<T>& place) {
  MovingProximity<T> near{on_plane(plane, shape, place)};
  Vec3<T> velocity = of_shape.velocity;
  if (shape.kind != ShapeKind::sphere) velocity += cross(of_shape.spin, place - shape.position);
  T gap_rate = dot(near.normal, velocity - of_plane.velocity);
  if (!is_still(of_plane.spin)) {
    near.normal_rate = cross(of_plane.spin, near.normal);
    gap_rate += dot(near.normal_rate, place - plane.position);
    velocity -= (rounding_radius(shape) + 0.5 * near.gap) * near.normal_rate;
  }
  near.point_rate = velocity - (0.5 * gap_rate) * near.normal;
  return near;
}

template <class T>
Shape<Dual<T>> in_motion(const Shape<T>& shape, const Twist<T>& twist) {
  const auto turning = [&](const Vec3<T>& axis) { return with_rate(axis, cross(twist.spin, axis)); };
  Shape<Dual<T>> moving{.kind = shape.kind,
                        .radius = {shape.radius, T(0.0)},
                        .half = with_rate(shape.half, {}),
                        .position = with_rate(shape.position, twist.velocity),
                        .hull = shape.hull};
  if (shape.kind != ShapeKind::sphere)
    moving.rotation = {turning(shape.rotation.x), turning(shape.rotation.y), turning(shape.rotation.z)};
  return moving;
}

}  // namespace
}  // namespace collision

template <class T>
Proximity<T> proximity(const Shape<T>& a, const Shape<T>& b, bool planar, std::uint32_t feature) {
  using namespace collision;
  if (has_planar_cylinder(a, b, planar)) return proximity(as_planar(a), as_planar(b), planar, feature);
  const bool ordered = in_order(a, b);
  const Shape<T>& first = ordered ? a : b;
  const Shape<T>& second = ordered ? b : a;
  Proximity<T> result = is_corner_on_plane(first, second) ? on_plane(first, second, corner_of(second, planar, feature))
                                                          : between_shapes(first, second, planar, feature);
  if (!ordered) result.normal = -result.normal;
  return result;
}

template <class T>
MovingProximity<T> moving_proximity(const Shape<T>& a, const Twist<T>& of_a, const Shape<T>& b, const Twist<T>& of_b,
                                    bool planar, std::uint32_t feature) {
  using namespace collision;
  if (has_planar_cylinder(a, b, planar))
    return moving_proximity(as_planar(a), of_a, as_planar(b), of_b, planar, feature);
  if (!in_order(a, b)) {
    MovingProximity<T> near = moving_proximity(b, of_b, a, of_a, planar, feature);
    near.normal = -near.normal;
    near.normal_rate = -near.normal_rate;
    return near;
  }
  if (is_corner_on_plane(a, b)) return moving_on_plane(a, of_a, b, of_b, corner_of(b, planar, feature));
  const Proximity<Dual<T>> near = between_shapes(in_motion(a, of_a), in_motion(b, of_b), planar, feature);
  return {{near.gap.now, now_of(near.normal), now_of(near.point), near.extent.now},
          rate_of(near.normal),
          rate_of(near.point)};
}

template Proximity<double> proximity(const Shape<double>&, const Shape<double>&, bool, std::uint32_t);
template Proximity<Jet> proximity(const Shape<Jet>&, const Shape<Jet>&, bool, std::uint32_t);
template Proximity<Var> proximity(const Shape<Var>&, const Shape<Var>&, bool, std::uint32_t);
template MovingProximity<double> moving_proximity(const Shape<double>&, const Twist<double>&, const Shape<double>&,
                                                  const Twist<double>&, bool, std::uint32_t);
template MovingProximity<Jet> moving_proximity(const Shape<Jet>&, const Twist<Jet>&, const Shape<Jet>&,
                                               const Twist<Jet>&, bool, std::uint32_t);
template MovingProximity<Var> moving_proximity(const Shape<Var>&, const Twist<Var>&, const Shape<Var>&,
                                               const Twist<Var>&, bool, std::uint32_t);

}  // namespace saltus::inline geometry
