// Where two shapes touch. Shapes are in world coordinates, in any order, and at most one is a plane.
//
// The work is split so that derivatives are smooth: find_features() decides in doubles which features (corner on
// face, edge across edge, cap on side) are near, and proximity() evaluates one of them by a formula without
// branches. In a planar scene all centres have z = 0, rotations are about z, and boxes have half.z = 0.
#pragma once

#include <cstdint>
#include <saltus/plugin/geometry.hpp>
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

/// Appends, in rising order, the features whose gap is below `margin` and whose extent is above -1e-9 m.
/// Resting faces give the corners of their common polygon. An id stays the same while the shapes slide and rock.
SALTUS_API void find_features(const Shape<double>& a, const Shape<double>& b, bool planar, double margin,
                              std::vector<std::uint32_t>& features);

/// Stays finite and smooth outside the feature's region and in overlap. Compiled for double, Jet and Var.
template <class T>
SALTUS_API Proximity<T> proximity(const Shape<T>& a, const Shape<T>& b, bool planar, std::uint32_t feature);

/// The distance, or between two boxes a lower bound on it that is zero only at touching; in overlap, minus the depth.
SALTUS_API double separation(const Shape<double>& a, const Shape<double>& b, bool planar);

}  // namespace saltus::inline geometry
