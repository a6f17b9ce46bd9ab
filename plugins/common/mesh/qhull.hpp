// Convex hulls of points, by Qhull.
#pragma once

#include <cstdint>
#include <saltus/plugin/geometry.hpp>
#include <span>
#include <vector>

namespace saltus {

/// In the form that Hull takes.
struct Polytope {
  std::vector<Vec3<double>> vertices;
  std::vector<std::vector<std::uint32_t>> faces;
};

/// Faces that are within `tolerance` of one plane become one. If `planar`, z counts as zero.
/// Of a hull with more than Hull::most_vertices, those are kept that stand out furthest. Throws InputError.
Polytope convex_hull(std::span<const Vec3<double>> points, bool planar, double tolerance);

}  // namespace saltus
