// Closest points that have no closed form: those of an ellipsoid, and of a rim.
//
// Newton's method finds each in doubles. Its last step is then repeated in the differentiated scalar, with the same
// Jacobian: that leaves the value alone, and each repeat makes one more order of derivatives exact.
#pragma once

#include "geometry/convex/element.hpp"
#include "geometry/dual.hpp"

namespace saltus::inline geometry::collision::convex {

template <class T>
inline constexpr int derivative_order = is_differentiated<T> ? 1 : 0;
template <class T>
inline constexpr int derivative_order<Dual<T>> = derivative_order<T> + 1;

/// An ellipsoid, and a point, a line or another ellipsoid.
template <class T>
struct EllipsoidPair {
  const Shape<T>* first;
  Vec3<T> offset;                    ///< From its centre to the other's.
  const Shape<T>* second = nullptr;  ///< If the other is an ellipsoid.
  Vec3<T> barred{};  ///< The normal has no part along this: a line's direction, a plane scene's z, or 0.

  /// From the first's point with this normal to the other's. At the solution it is along the normal, but for `barred`.
  Vec3<T> between(const Vec3<T>& normal) const {
    const Vec3<T> rest = offset - ellipsoid_support(*first, normal);
    return second == nullptr ? rest : rest - ellipsoid_support(*second, normal);
  }
};

struct NormalSolution {
  Point normal;
  Mat3<double> inverse_hessian;  ///< 1/m: how the normal turns with the offset.
};

/// The normal that maximises the gap, from the first to the other.
NormalSolution solve_normal(const EllipsoidPair<double>& pair);

template <class T>
Vec3<T> normal_between(const EllipsoidPair<T>& pair) {
  const Solid first = values_of(*pair.first);
  const Solid second = pair.second == nullptr ? Solid{} : values_of(*pair.second);
  const NormalSolution found =
      solve_normal({&first, value(pair.offset), pair.second == nullptr ? nullptr : &second, value(pair.barred)});
  Vec3<T> normal = unit(across(pair.barred, Vec3<T>::constant(found.normal)));
  for (int order = 0; order < derivative_order<T>; ++order) {
    const Vec3<T> residual = across(normal, across(pair.barred, pair.between(normal)));
    normal = unit(across(pair.barred, normal + Mat3<T>::constant(found.inverse_hessian) * residual));
  }
  return normal;
}

/// The unit vector from a rim's centre towards `place`, in its plane.
template <class T>
Vec3<T> toward(const Element<T>& rim, const Vec3<T>& place) {
  const Vec3<T> radial = across(rim.axis, place - rim.center);
  return value(dot(radial, radial)) > 1e-26 * value(rim.shape->radius) * value(rim.shape->radius)
             ? unit(radial)
             : rim.shape->rotation.y;
}

/// The nearest point of a line or a rim.
template <class T>
Vec3<T> foot_on(const Element<T>& curve, const Vec3<T>& place) {
  if (curve.form == Form::rim) return curve.center + curve.shape->radius * toward(curve, place);
  return curve.center + dot(place - curve.center, curve.axis) * curve.axis;
}

/// The unit vector in a rim's plane that points to its left branch against a line or another rim.
template <class T>
Vec3<T> leftward(const Element<T>& rim, const Element<T>& other) {
  return other.form == Form::rim ? cross(rim.axis, toward(rim, other.center))
                                 : toward(rim, rim.center + rim.shape->radius * other.axis);
}

struct RimSolution {
  double angle = 0;      ///< From the cylinder's y axis towards its z axis.
  double curvature = 0;  ///< The derivative by the angle of tangent . away, which is zero at the solution.
};

/// The point of a rim, on its branch, that is nearest to a line, a rim or an ellipsoid.
RimSolution solve_rim(const Element<double>& rim, const Element<double>& other);

template <class T>
Vec3<T> nearest_on_rim(const Element<T>& rim, const Element<T>& other) {
  const Shape<T>& cylinder = *rim.shape;
  const Solid first = values_of(cylinder), second = values_of(*other.shape);
  const RimSolution found = solve_rim({first, rim.part, false}, {second, other.part, false});
  Vec3<T> radial = std::cos(found.angle) * cylinder.rotation.y + std::sin(found.angle) * cylinder.rotation.z;
  for (int order = 0; order < derivative_order<T>; ++order) {
    const Vec3<T> place = rim.center + cylinder.radius * radial;
    const Vec3<T> away = other.form == Form::ellipsoid ? normal_between<T>({other.shape, place - other.center})
                                                       : place - foot_on(other, place);
    const Vec3<T> tangent = cross(cylinder.rotation.x, radial);
    radial = unit(radial - ((1.0 / found.curvature) * dot(tangent, away)) * tangent);
  }
  return rim.center + cylinder.radius * radial;
}

}  // namespace saltus::inline geometry::collision::convex
