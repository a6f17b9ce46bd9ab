#include "geometry/convex/element.hpp"

namespace saltus::inline geometry::collision::convex {

const Hull* hull_of(ShapeKind kind, const Hull* own, bool planar) {
  static const Hull cube(
      {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {-1, 1, 1}, {1, 1, 1}},
      {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}});
  static const Hull square({{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}}, {{0, 1}, {1, 2}, {2, 3}, {3, 0}});
  static const Hull segment({{-1, 0, 0}, {1, 0, 0}}, {{0, 1}, {1, 0}});
  if (kind == ShapeKind::box) return planar ? &square : &cube;
  if (kind == ShapeKind::capsule) return planar ? &segment : nullptr;
  return kind == ShapeKind::hull ? own : nullptr;
}

}  // namespace saltus::inline geometry::collision::convex
