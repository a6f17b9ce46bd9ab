// A mesh as a solid: the convex hull that it collides by, and how its mass is spread.
#pragma once

#include <memory>
#include <saltus/plugin/hull.hpp>

#include "mesh/mesh.hpp"

namespace saltus {

/// All in the mesh's own frame. `scale` is positive, and multiplies the mesh's coordinates along each axis.
struct ConvexMesh {
  std::shared_ptr<const Hull> hull;  ///< A shape only points to it, so keep this as long as the shape.
  Vec3<double> center, half;         ///< Of the hull's bounding box.

  /// These three are of the solid inside the mesh if that is closed, and otherwise of the hull.
  double volume = 0;
  Vec3<double> centroid;
  Mat3<double> covariance;  ///< m^2: the mean of (x - centroid) (x - centroid)^T.

  template <class T>
  Shape<T> shape(const Vec3<T>& scale) const {
    return {
        .kind = ShapeKind::hull, .half = scaled(half, scale), .position = scaled(center, scale), .hull = hull.get()};
  }
  Shape<double> shape() const { return shape<double>({1.0, 1.0, 1.0}); }

  template <class T>
  Vec3<T> center_of_mass(const Vec3<T>& scale) const {
    return scaled(centroid, scale);
  }

  /// m^2: the inertia of one kilogram about the centre of mass.
  template <class T>
  Mat3<T> inertia(const Vec3<T>& scale) const {
    const Vec3<T> x = scale.x * scaled(covariance.x, scale);
    const Vec3<T> y = scale.y * scaled(covariance.y, scale);
    const Vec3<T> z = scale.z * scaled(covariance.z, scale);
    return {{y.y + z.z, -x.y, -x.z}, {-y.x, x.x + z.z, -y.z}, {-z.x, -z.y, x.x + y.y}};
  }

 private:
  template <class T>
  static Vec3<T> scaled(const Vec3<double>& v, const Vec3<T>& scale) {
    return {v.x * scale.x, v.y * scale.y, v.z * scale.z};
  }
};

/// The mesh needs no triangles. If `planar`, the hull is the polygon that the mesh covers seen along z.
/// Throws an InputError that starts with `name` if the mesh is empty or flat.
ConvexMesh convex_mesh(const Mesh& mesh, std::string_view name, bool planar = false);

}  // namespace saltus
