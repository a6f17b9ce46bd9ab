// Which features of two shapes are near.
//
// Take any point of each core: their offset along the best separating axis is at least that axis's gap. So a feature
// whose normal is near that axis can report an overlap only if there is one, and the others are never offered.
#include <algorithm>

#include "geometry/convex/convex.hpp"
#include "geometry/separation.hpp"

namespace saltus::inline geometry {
namespace collision {
namespace {

using Point = Vec3<double>;
using Solid = Shape<double>;

/// The sine of the angle by which a normal, in the shape's own axes, is outside a part's cone of normals; negative
/// inside.
double outside_cone(const Part& part, const Point& normal) {
  double worst = -1.0;
  if (part.side[0] != 0) worst = std::max(worst, -part.side[0] * normal.x);
  if (part.side[1] != 0) worst = std::max(worst, -part.side[1] * normal.y);
  if (part.side[2] != 0) worst = std::max(worst, -part.side[2] * normal.z);
  return worst;
}

/// Calls visit(part) for each choice of sides along the axes in `mask` whose cone of normals holds `normal`, within
/// the sine `tolerance`. The first axis changes fastest.
template <class Visit>
void for_parts(const Solid& shape, std::uint32_t mask, const Point& normal, double tolerance, Visit&& visit) {
  const Point own = shape.rotation.transposed_times(normal);
  const auto lowest = [&](std::uint32_t bit, double along) {
    return (mask & bit) == 0 ? 0 : along < tolerance ? -1 : 1;
  };
  const auto highest = [&](std::uint32_t bit, double along) {
    return (mask & bit) == 0 ? 0 : -along < tolerance ? 1 : -1;
  };
  for (int z = lowest(4, own.z); z <= highest(4, own.z); z += 2) {
    for (int y = lowest(2, own.y); y <= highest(2, own.y); y += 2) {
      for (int x = lowest(1, own.x); x <= highest(1, own.x); x += 2) visit(Part{{x, y, z}});
    }
  }
}

Part corner(std::uint32_t bits, std::size_t axes) {
  Part part;
  for (std::size_t k = 0; k < axes; ++k) part.side[k] = (bits >> k & 1U) != 0 ? 1 : -1;
  return part;
}

/// Calls visit(part) for each corner of a core that `normal` could touch.
template <class Visit>
void for_corners(const Solid& shape, bool planar, const Point& normal, Visit&& visit) {
  for_parts(shape, (1U << core_axes(shape.kind, planar)) - 1, normal, rocking, visit);
}

/// The same for the edges along one axis. A capsule has one.
template <class Visit>
void for_edges(const Solid& shape, std::size_t axis, const Point& normal, double tolerance, Visit&& visit) {
  for_parts(shape, shape.kind == ShapeKind::capsule ? 0 : 7U ^ (1U << axis), normal, tolerance, visit);
}

/// Gathers the features of a pair of boxes or capsules, and keeps one for each place. Earlier offers win ties.
class Manifold {
 public:
  Manifold(const Solid& first, const Solid& second, bool is_planar, double margin)
      : a(first), b(second), planar(is_planar), size(pair_size(a, b, planar)), margin_(margin) {}

  const Solid& a;
  const Solid& b;
  const bool planar;
  const double size;
  /// A gap below this would be measured through the shapes, not between them.
  double least_gap = -boundless;

  void offer(const Part& of_a, const Part& of_b) {
    const std::uint32_t id = Feature{of_a, of_b}.id();
    const Proximity<double> near = proximity(a, b, planar, id);
    if (!(near.gap < margin_ && near.gap >= least_gap && near.extent > -least_extent * size) ||
        count_ == offers_.size())
      return;
    const double beyond = reach(b.kind, size, near.gap);
    const bool inside = near.extent > beyond - 0.5 * reach(b.kind, size, 0.0);
    const double spacing = 4.0 * std::max(inside ? 0.0 : beyond, border * size);
    offers_[count_++] = {id, inside, near.point.x, near.point.y, near.point.z, spacing};
  }

  /// Features inside their regions come first; one that is past its border only fills a place left empty.
  void append_to(std::vector<std::uint32_t>& features) const {
    std::array<const Offer*, capacity> kept;
    std::size_t kept_count = 0;
    for (const bool inside : {true, false}) {
      for (std::size_t i = 0; i < count_; ++i) {
        const Offer& next = offers_[i];
        const auto same_place = [&](const Offer* other) {
          const Point offset{next.x - other->x, next.y - other->y, next.z - other->z};
          return dot(offset, offset) < next.spacing * next.spacing;
        };
        if (next.inside != inside || std::any_of(kept.begin(), kept.begin() + kept_count, same_place)) continue;
        kept[kept_count++] = &next;
        features.push_back(next.id);
      }
    }
    std::sort(features.end() - static_cast<std::ptrdiff_t>(kept_count), features.end());
  }

 private:
  /// Four corners of each box, and four pairs of edges for each of the nine pairs of axes.
  static constexpr std::size_t capacity = 44;
  struct Offer {
    std::uint32_t id;
    bool inside;
    double x, y, z, spacing;
  };

  double margin_;
  std::array<Offer, capacity> offers_;
  std::size_t count_ = 0;
};

/// Calls visit(face, its normal) if a face of the core looks along `direction`.
template <class Visit>
void for_face(const Solid& shape, bool planar, const Point& direction, Visit&& visit) {
  for (std::size_t k = 0; k < (planar ? 2U : 3U); ++k) {
    if (shape.kind == ShapeKind::capsule && !(planar && k == 1)) continue;
    const double cosine = dot(direction, shape.rotation.column(k));
    if (std::abs(cosine) < facing) continue;
    visit(Part::at(k, sign_of(cosine)), static_cast<double>(sign_of(cosine)) * shape.rotation.column(k));
  }
}

void offer_corners_on_faces(Manifold& pair, const Point& axis) {
  for_face(pair.a, pair.planar, axis, [&](const Part& face, const Point& normal) {
    for_corners(pair.b, pair.planar, -normal, [&](const Part& part) { pair.offer(face, part); });
  });
  for_face(pair.b, pair.planar, -axis, [&](const Part& face, const Point& normal) {
    for_corners(pair.a, pair.planar, -normal, [&](const Part& part) { pair.offer(part, face); });
  });
}

/// Edge i of the box `a` across edge j of `b`, with a normal whose cosine with `axis` is at least `least_cosine`.
void offer_crossings(Manifold& pair, std::size_t i, std::size_t j, const Point& axis, double least_cosine) {
  const Point across = cross(pair.a.rotation.column(i), pair.b.rotation.column(j));
  const double sine = norm(across);
  if (!lines_cross(sine, std::min(pair.a.half[i], pair.b.half[j]), rounding_radius(pair.b))) return;
  for (const double sign : {1.0, -1.0}) {
    const Point normal = (sign / sine) * across;
    if (dot(normal, axis) < least_cosine) continue;
    // A tilt turns this normal 1 / sine times as far, so shallow crossings get less room to rock.
    for_edges(pair.a, i, normal, rocking * sine, [&](const Part& of_a) {
      for_edges(pair.b, j, -normal, rocking * sine, [&](const Part& of_b) {
        // Where the sides of stacked boxes are all but flush, their crossing is no corner of the common polygon.
        const bool flush =
            pair.b.kind == ShapeKind::box && sine < 2e-3 && dot(outward(pair.a, of_a), outward(pair.b, of_b)) > -0.02;
        if (!flush) pair.offer(of_a, of_b);
      });
    });
  }
}

/// A box that slides over level tiles comes up to the next tile's side, and must not trip on it. So aligned boxes
/// that meet only along an edge have no feature until they are `border` deep one way, which then tells the normal.
bool only_skims(const Manifold& pair, const Axis& axis) {
  const double depth = border * pair.size;
  if (pair.b.kind != ShapeKind::box || axis.gap <= -depth) return false;
  for (std::size_t k = 0; k < core_axes(ShapeKind::box, pair.planar); ++k) {
    for (const Point& side : {pair.a.rotation.column(k), pair.b.rotation.column(k)}) {
      if (std::abs(dot(side, axis.normal)) < 1e-3 && along(pair.a, pair.b, pair.planar, side).gap > -depth) return true;
    }
  }
  return false;
}

/// The features with flat normals: all that boxes have, and those that a capsule has once the cores overlap.
void offer_along(Manifold& pair, const Axis& axis) {
  pair.least_gap =
      2.0 * std::min(axis.gap, 0.0) - rounding_radius(pair.a) - rounding_radius(pair.b) - round_border * pair.size;
  offer_corners_on_faces(pair, axis.normal);
  if (pair.planar) return;
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < core_axes(pair.b.kind, false); ++j) offer_crossings(pair, i, j, axis.normal, facing);
  }
}

Point cap_center(const Solid& capsule, int side) {
  return capsule.position + (side * capsule.half.x) * capsule.rotation.x;
}

void offer_box_and_capsule(Manifold& pair) {
  const Solid& box = pair.a;
  const Solid& capsule = pair.b;
  pair.least_gap = -capsule.radius;
  for (const int side : {-1, 1}) {
    const Point center = cap_center(capsule, side);
    const Part cap = Part::at(0, side);
    const Part part = nearest_part(box, pair.planar, center);
    const bool is_face = std::count(part.side.begin(), part.side.end(), 0) == 2;
    if (!is_face || outside_cone(cap, capsule.rotation.transposed_times(-outward(box, part))) < rocking)
      pair.offer(part, cap);
  }
  if (pair.planar) {
    for (const int side : {-1, 1}) {
      const Point normal = static_cast<double>(-side) * capsule.rotation.y;
      for_corners(box, true, normal, [&](const Part& part) { pair.offer(part, Part::at(1, side)); });
    }
    return;
  }
  for (std::size_t i = 0; i < 3; ++i) offer_crossings(pair, i, 0, {}, -1.0);
  for (std::uint32_t bits = 0; bits < 8; ++bits) pair.offer(corner(bits, 3), {});
}

void offer_capsules(Manifold& pair) {
  if (pair.planar) {
    const Axis axis = separating_axis(pair.a, pair.b, true, 0.0);
    if (axis.gap < 0.0) return offer_along(pair, axis);
  } else {
    const double sine = norm(cross(pair.a.rotation.x, pair.b.rotation.x));
    if (lines_cross(sine, std::min(pair.a.half.x, pair.b.half.x), pair.a.radius + pair.b.radius)) pair.offer({}, {});
  }
  for (const int side : {-1, 1})
    pair.offer(nearest_part(pair.a, pair.planar, cap_center(pair.b, side)), Part::at(0, side));
  for (const int side : {-1, 1})
    pair.offer(Part::at(0, side), nearest_part(pair.b, pair.planar, cap_center(pair.a, side)));
}

/// The ids are those of on_plane() in proximity.cpp.
void find_on_plane(const Solid& plane, const Solid& shape, bool planar, double margin,
                   std::vector<std::uint32_t>& features) {
  const Point& normal = plane.rotation.z;
  const std::size_t axes = core_axes(shape.kind, planar);
  const double height = dot(normal, shape.position - plane.position) - rounding_radius(shape);
  const double x = axes > 0 ? shape.half.x * dot(normal, shape.rotation.x) : 0.0;
  const double y = axes > 1 ? shape.half.y * dot(normal, shape.rotation.y) : 0.0;
  const double z = axes > 2 ? shape.half.z * dot(normal, shape.rotation.z) : 0.0;
  if (height - std::abs(x) - std::abs(y) - std::abs(z) >= margin) return;
  for (std::uint32_t bits = 0; bits < 1U << axes; ++bits) {
    const double gap = height + ((bits & 1U) != 0 ? x : -x) + ((bits & 2U) != 0 ? y : -y) + ((bits & 4U) != 0 ? z : -z);
    if (gap < margin) features.push_back(bits);
  }
}

void find_for_sphere(const Solid& shape, const Solid& sphere, bool planar, double margin,
                     std::vector<std::uint32_t>& features) {
  const std::uint32_t id = Feature{nearest_part(shape, planar, sphere.position), {}}.id();
  if (proximity(shape, sphere, planar, id).gap < margin) features.push_back(id);
}

void find_manifold(const Solid& a, const Solid& b, bool planar, double margin, std::vector<std::uint32_t>& features) {
  Manifold pair(a, b, planar, margin);
  if (a.kind == ShapeKind::capsule) {
    offer_capsules(pair);
  } else {
    const double enough = margin + rounding_radius(b);
    const Axis axis = separating_axis(a, b, planar, enough);
    if (axis.gap >= enough) return;
    if (b.kind == ShapeKind::capsule && axis.gap > rounding_error(a, b, planar)) {
      offer_box_and_capsule(pair);
    } else if (!only_skims(pair, axis)) {
      offer_along(pair, axis);
    }
  }
  pair.append_to(features);
}

}  // namespace
}  // namespace collision

void find_features(const Shape<double>& a, const Shape<double>& b, bool planar, double margin,
                   std::vector<std::uint32_t>& features) {
  using namespace collision;
  if (has_planar_cylinder(a, b, planar)) return find_features(as_planar(a), as_planar(b), planar, margin, features);
  if (!in_order(a, b)) return find_features(b, a, planar, margin, features);
  if (convex::is_needed(a, b)) return convex::find_features(a, b, planar, margin, features);
  if (a.kind == ShapeKind::plane) return find_on_plane(a, b, planar, margin, features);
  if (b.kind == ShapeKind::sphere) return find_for_sphere(a, b, planar, margin, features);
  find_manifold(a, b, planar, margin, features);
}

}  // namespace saltus::inline geometry
