// Distances between whole shapes, in doubles.
#pragma once

#include "geometry/feature.hpp"

namespace saltus::inline geometry::collision {

/// A direction from the first core to the second, and the gap between their shadows on it.
struct Axis {
  Vec3<double> normal;
  double gap = -boundless;
};

/// `direction` is a unit vector, of either sign.
Axis along(const Shape<double>& a, const Shape<double>& b, bool planar, const Vec3<double>& direction);

/// The axis of the widest gap between a box (or a planar capsule) and a box or a capsule. The cores overlap if and only
/// if that gap is negative, and it is then minus their depth. Stops at the first gap of `enough` or more.
Axis separating_axis(const Shape<double>& box, const Shape<double>& other, bool planar, double enough = boundless);

/// The part of a core that is nearest to a point. From inside a box that is the nearest face.
Part nearest_part(const Shape<double>& shape, bool planar, const Vec3<double>& point);

}  // namespace saltus::inline geometry::collision
