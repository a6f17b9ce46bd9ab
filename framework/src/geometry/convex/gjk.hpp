// Separating axes of any two convex shapes, from their support points (Gilbert, Johnson and Keerthi).
#pragma once

#include "geometry/convex/element.hpp"
#include "geometry/separation.hpp"

namespace saltus::inline geometry::collision::convex {

/// The gap between the shadows of two shapes on a unit vector from the first to the second: a lower bound on their
/// signed distance. The first may be a plane, with its own normal.
double gap_along(const Solid& a, const Solid& b, bool planar, const Point& normal);

struct RoughAxis : Axis {
  double at_most = 0;  ///< m: an upper bound on the signed distance.
};

/// An axis near the best one, even if the shapes touch or overlap. It may stop at the first gap of `enough` or more.
RoughAxis rough_axis(const Solid& a, const Solid& b, bool planar, double enough = boundless);

/// The distance between shapes whose cores are apart; otherwise -boundless.
double distance_if_apart(const Solid& a, const Solid& b, bool planar);

}  // namespace saltus::inline geometry::collision::convex
