#include "geometry/separation.hpp"

#include <algorithm>

#include "geometry/convex/convex.hpp"

namespace saltus::inline geometry {
namespace collision {
namespace {

using Point = Vec3<double>;

/// Half the length of a core's shadow on a unit vector.
double half_shadow(const Shape<double>& shape, bool planar, const Point& direction) {
  const std::size_t axes = core_axes(shape.kind, planar);
  double sum = axes > 0 ? shape.half.x * std::abs(dot(direction, shape.rotation.x)) : 0.0;
  if (axes > 1) sum += shape.half.y * std::abs(dot(direction, shape.rotation.y));
  if (axes > 2) sum += shape.half.z * std::abs(dot(direction, shape.rotation.z));
  return sum;
}

/// Negative inside a box.
double distance_to_core(const Shape<double>& shape, bool planar, const Point& point) {
  const Point offset = point - shape.position;
  if (shape.kind == ShapeKind::sphere) return norm(offset);
  const Point local = shape.rotation.transposed_times(offset);
  Point outside = local;
  double least_depth = boundless;
  for (std::size_t k = 0; k < core_axes(shape.kind, planar); ++k) {
    const double depth = shape.half[k] - std::abs(local[k]);
    least_depth = std::min(least_depth, depth);
    outside[k] = std::min(depth, 0.0);
  }
  return shape.kind == ShapeKind::box && least_depth > 0.0 ? -least_depth : norm(outside);
}

struct Segment {
  Point center, direction;
  double half = 0;

  Point at(double place) const { return center + place * direction; }
  double nearest_to(const Point& point) const { return std::clamp(dot(point - center, direction), -half, half); }
};

Segment segment_of(const Shape<double>& capsule) { return {capsule.position, capsule.rotation.x, capsule.half.x}; }

double distance_between(const Segment& a, const Segment& b) {
  const Point across = cross(a.direction, b.direction);
  const double sine_squared = dot(across, across);
  const double crossing =
      sine_squared > 1e-24 ? dot(cross(b.center - a.center, b.direction), across) / sine_squared : 0.0;
  const Point on_b = b.at(b.nearest_to(a.at(std::clamp(crossing, -a.half, a.half))));
  return norm(on_b - a.at(a.nearest_to(on_b)));
}

/// For a segment that is outside the box: its nearest point is an end, or faces an edge.
double distance_outside(const Shape<double>& box, const Segment& segment, bool planar) {
  double least = std::min(distance_to_core(box, planar, segment.at(-segment.half)),
                          distance_to_core(box, planar, segment.at(segment.half)));
  for (std::size_t k = planar ? 2 : 0; k < 3; ++k) {
    const Point u = box.half[(k + 1) % 3] * box.rotation.column((k + 1) % 3);
    const Point v = box.half[(k + 2) % 3] * box.rotation.column((k + 2) % 3);
    for (const Point& offset : {u + v, u - v, v - u, -u - v}) {
      least = std::min(least, distance_between({box.position + offset, box.rotation.column(k), box.half[k]}, segment));
    }
  }
  return least;
}

double between_cores(const Shape<double>& a, const Shape<double>& b, bool planar) {
  if (b.kind == ShapeKind::sphere) return distance_to_core(a, planar, b.position);
  if (a.kind == ShapeKind::box || planar) {  // Segments in space have no depth.
    const double gap = separating_axis(a, b, planar).gap;
    if (b.kind == ShapeKind::box || gap < 0.0) return gap;
  }
  return a.kind == ShapeKind::box ? distance_outside(a, segment_of(b), planar)
                                  : distance_between(segment_of(a), segment_of(b));
}

}  // namespace

Axis along(const Shape<double>& a, const Shape<double>& b, bool planar, const Point& direction) {
  const double offset = dot(direction, b.position - a.position);
  return {offset < 0.0 ? -direction : direction,
          std::abs(offset) - half_shadow(a, planar, direction) - half_shadow(b, planar, direction)};
}

[[gnu::flatten]] Axis separating_axis(const Shape<double>& box, const Shape<double>& other, bool planar,
                                      double enough) {
  Axis best;
  const double tie = rounding_error(box, other, planar);
  const auto is_enough = [&](const Point& direction) {
    const Axis axis = along(box, other, planar, direction);
    if (axis.gap > best.gap + tie) best = axis;  // Rounding does not take a tie away from a face.
    return best.gap >= enough;
  };
  const std::size_t dimensions = planar ? 2 : 3;
  for (std::size_t k = 0; k < dimensions; ++k) {
    if (is_enough(box.rotation.column(k))) return best;
    const bool has_face = other.kind == ShapeKind::box || (planar && k == 1);
    if (has_face && is_enough(other.rotation.column(k))) return best;
  }
  if (planar) return best;
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < core_axes(other.kind, planar); ++j) {
      const Point across = cross(box.rotation.column(i), other.rotation.column(j));
      const double sine = norm(across);
      if (sine > 1e-7 && is_enough(across / sine)) return best;
    }
  }
  return best;
}

Part nearest_part(const Shape<double>& shape, bool planar, const Point& point) {
  Part part, nearest_face;
  double least_depth = boundless;
  for (std::size_t k = 0; k < core_axes(shape.kind, planar); ++k) {
    const double place = dot(point - shape.position, shape.rotation.column(k));
    const double depth = shape.half[k] - std::abs(place);
    if (depth < 0.0) part.side[k] = sign_of(place);
    if (depth < least_depth) {
      least_depth = depth;
      nearest_face = Part::at(k, sign_of(place));
    }
  }
  return shape.kind == ShapeKind::box && least_depth >= 0.0 ? nearest_face : part;
}

}  // namespace collision

double separation(const Shape<double>& a, const Shape<double>& b, bool planar) {
  using namespace collision;
  if (has_planar_cylinder(a, b, planar)) return separation(as_planar(a), as_planar(b), planar);
  if (!in_order(a, b)) return separation(b, a, planar);
  if (convex::is_needed(a, b)) return convex::separation(a, b, planar);
  if (a.kind == ShapeKind::plane) {
    return dot(a.rotation.z, b.position - a.position) - half_shadow(b, planar, a.rotation.z) - rounding_radius(b);
  }
  return between_cores(a, b, planar) - rounding_radius(a) - rounding_radius(b);
}

}  // namespace saltus::inline geometry
