#include "geometry/convex/gjk.hpp"

#include <optional>

namespace saltus::inline geometry::collision::convex {
namespace {

/// A shape without the radius of a sphere or a capsule, scaled about a point inside it.
struct Core {
  const Solid& shape;
  bool planar = false;
  double scale = 1.0;

  double rounding() const { return shape.kind <= ShapeKind::capsule ? shape.radius : 0.0; }

  Point middle() const {
    if (shape.kind != ShapeKind::hull) return shape.position;
    return shape.position + shape.rotation * times(shape.hull->middle(), shape.half);
  }

  /// The point furthest along `direction`.
  Point support(const Point& direction) const {
    if (shape.kind == ShapeKind::sphere || shape.kind == ShapeKind::plane) return shape.position;
    if (shape.kind == ShapeKind::ellipsoid) return shape.position + scale * ellipsoid_support(shape, direction);
    const Point own = shape.rotation.transposed_times(direction);
    Point place{std::copysign(shape.half.x, own.x), std::copysign(shape.half.y, own.y),
                std::copysign(shape.half.z, own.z)};
    if (shape.kind == ShapeKind::hull) {
      const Hull& hull = *shape.hull;
      const Point& vertex = hull.vertices()[hull.furthest(times(own, shape.half))];
      return shape.position + shape.rotation * times(vertex + (1.0 - scale) * (hull.middle() - vertex), shape.half);
    }
    if (const double tilt = std::sqrt(own.y * own.y + own.z * own.z); shape.kind == ShapeKind::cylinder && tilt > 0.0)
      place = {place.x, shape.radius * own.y / tilt, shape.radius * own.z / tilt};
    return shape.position + shape.rotation * (scale * place);
  }
};

/// The fewest points of the Minkowski difference whose hull holds `nearest`, its point nearest to the origin.
struct Simplex {
  std::array<Point, 3> points;
  std::size_t count = 0;
  Point nearest;
};

const Simplex& nearer(const Simplex& a, const Simplex& b) {
  return dot(b.nearest, b.nearest) < dot(a.nearest, a.nearest) ? b : a;
}

/// In these three `p` is the newest point, which is known to be needed.
Simplex on_segment(const Point& p, const Point& q) {
  const Point run = q - p;
  if (dot(p, run) >= 0.0) return {{p}, 1, p};
  if (dot(q, run) <= 0.0) return {{q}, 1, q};
  return {{p, q}, 2, cross(run, cross(p, run)) / dot(run, run)};
}

Simplex on_triangle(const Point& p, const Point& q, const Point& r) {
  const Point normal = cross(q - p, r - p);
  const auto is_inside = [&](const Point& from, const Point& to) { return dot(normal, cross(from, to - from)) > 0.0; };
  if (is_inside(p, q) && is_inside(q, r) && is_inside(r, p))
    return {{p, q, r}, 3, (dot(p, normal) / dot(normal, normal)) * normal};
  return nearer(on_segment(p, q), on_segment(p, r));
}

Simplex on_tetrahedron(const Point& p, const Point& q, const Point& r, const Point& s) {
  const double volume = dot(cross(q - p, r - p), s - p);
  const auto is_inside = [&](const Point& u, const Point& v) { return volume * dot(cross(u - p, v - p), p) < 0.0; };
  if (is_inside(q, r) && is_inside(r, s) && is_inside(s, q)) return {};
  return nearer(nearer(on_triangle(p, q, r), on_triangle(p, r, s)), on_triangle(p, s, q));
}

Simplex with_point(const Simplex& simplex, const Point& p) {
  const auto& [q, r, s] = simplex.points;
  if (simplex.count == 1) return on_segment(p, q);
  return simplex.count == 2 ? on_triangle(p, q, r) : on_tetrahedron(p, q, r, s);
}

/// The shortest offset from one core to the other, to within a share `tolerance` of its length, or nothing if they
/// overlap. A gap of `enough` ends the search.
std::optional<Point> offset_between(const Core& a, const Core& b, double tolerance, double enough) {
  const double touching = rounding_error(a.shape, b.shape, a.planar);
  const Point start = b.middle() - a.middle();
  Simplex simplex{{start}, 1, start};
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Point offset = simplex.nearest;
    const double length = norm(offset);
    if (!(length > touching)) return std::nullopt;
    const Point next = b.support(-offset) - a.support(offset);
    const double gap = dot(offset, next) / length;
    if (gap >= enough || length - gap <= tolerance * length) return offset;
    simplex = with_point(simplex, next);
    if (!(norm(simplex.nearest) < length)) return offset;  // Rounding allows no more.
  }
  return simplex.nearest;
}

}  // namespace

double gap_along(const Solid& a, const Solid& b, bool planar, const Point& normal) {
  const Core first{a, planar}, second{b, planar};
  return dot(normal, second.support(-normal) - first.support(normal)) - first.rounding() - second.rounding();
}

// Shapes that touch have no offset to take a direction from. So the smaller is shrunk a little, and more as needed.
RoughAxis rough_axis(const Solid& a, const Solid& b, bool planar, double enough) {
  constexpr std::array<std::array<double, 2>, 7> scales{
      {{0.999, 1.0}, {0.97, 1.0}, {0.7, 1.0}, {0.0, 1.0}, {0.0, 0.97}, {0.0, 0.7}, {0.0, 0.1}}};
  const bool first_is_smaller = bounding_radius(a) < bounding_radius(b);
  const double shrinkage = 2.0 * (1.0 - scales[0][0]) * bounding_radius(first_is_smaller ? a : b);
  for (const auto& [of_smaller, of_larger] : scales) {
    const Core first{a, planar, first_is_smaller ? of_smaller : of_larger};
    const Core second{b, planar, first_is_smaller ? of_larger : of_smaller};
    const double rounding = first.rounding() + second.rounding();
    const bool is_first_try = of_smaller == scales[0][0];
    const auto offset =
        offset_between(first, second, 1e-3, is_first_try ? std::max(enough, 0.0) + rounding + shrinkage : boundless);
    if (!offset) continue;
    const Point normal = unit(*offset);
    return {{normal, gap_along(a, b, planar, normal)}, (is_first_try ? norm(*offset) : 0.0) - rounding};
  }
  return {{a.rotation.y, gap_along(a, b, planar, a.rotation.y)}};
}

double distance_if_apart(const Solid& a, const Solid& b, bool planar) {
  const std::optional<Point> offset = offset_between({a, planar}, {b, planar}, 1e-9, boundless);
  return offset ? gap_along(a, b, planar, unit(*offset)) : -boundless;
}

}  // namespace saltus::inline geometry::collision::convex
