// The narrow phase of pairs with a cylinder, an ellipsoid or a hull. As elsewhere, the later kind comes first.
// No cylinder comes here from a planar scene, where it is a box.
#pragma once

#include "geometry/convex/element.hpp"

namespace saltus::inline geometry::collision::convex {

template <class T>
bool is_needed(const Shape<T>& first, const Shape<T>& second) {
  return (first.kind == ShapeKind::plane ? second.kind : first.kind) > ShapeKind::box;
}

/// Compiled for the three scalars and their duals.
template <class T>
Proximity<T> proximity_of(const Shape<T>& a, const Shape<T>& b, bool planar, std::uint32_t feature);

/// A feature in doubles, with what choosing among features needs.
struct Measured : Proximity<double> {
  double tolerance = 0;  ///< m: how much of the extent lies past the region's border.
  double cone = 0;       ///< The sine of the angle by which the normal is inside both parts' cones.
};
Measured measure(const Element<double>& a, const Element<double>& b, double size);

void find_features(const Solid& a, const Solid& b, bool planar, double margin, std::vector<std::uint32_t>& features);
double separation(const Solid& a, const Solid& b, bool planar);

}  // namespace saltus::inline geometry::collision::convex
