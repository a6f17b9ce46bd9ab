// The gap, normal, point and extent of a pair of parts.
//
// Where a contact passes smoothly from one feature to the next, as when something rolls off a face onto its edge, the
// first ends just where the second begins: at the edge of a face or line, and at the edge of a cone of normals. Where
// the next arrives by an impact, as when a box falls flat, both are there for a while, and the cones do not count.
#include "geometry/convex/convex.hpp"
#include "geometry/convex/curved.hpp"
#include "geometry/convex/regions.hpp"
#include "geometry/span.hpp"

namespace saltus::inline geometry::collision::convex {
namespace {

/// The sine of the tilt below which a cap has feet against a face.
constexpr double flat_tilt = 0.01;
/// As a share of the radius: how far the rim's own feature stays above the feet when a cap lies flat.
constexpr double recess = 1e-5;
/// The sine of the tilt below which a rim has two branches.
constexpr double branching_tilt = 0.3;
/// The sine of the least angle at which a rim crosses an edge or a rim. A tangent crossing has no normal.
constexpr double least_crossing = 1e-3;

/// Whether neither part is curved along the contact, so that its normal does not turn past the region's border.
template <class T>
bool is_sharp(const Element<T>& a, const Element<T>& b) {
  const bool rolls = std::min(a.form, b.form) == Form::face && std::max(a.form, b.form) == Form::rim;
  return !a.is_round() && !b.is_round() && !rolls;
}

/// The point of a rim that is furthest along `direction`.
///
/// Its height is r s, where s is the sine of the tilt, so it jumps across the cap as that passes through flat. Below
/// flat_tilt the height is r f(s^2) instead, where f is smooth, is never above s, and is -recess at zero. The point is
/// that height's gradient, so the gap still changes at the point's normal velocity. The feet do the rest.
template <class T>
Vec3<T> rim_support(const Element<T>& rim, const Vec3<T>& direction) {
  const T cosine = dot(direction, rim.axis);
  const Vec3<T> radial = cross(rim.axis, cross(direction, rim.axis));  // Loses no digits when it is short.
  const T square = dot(radial, radial);
  constexpr double flat = flat_tilt * flat_tilt;
  if (value(square) >= flat) return rim.center + (rim.shape->radius / sqrt(square)) * radial;
  const T left = 1.0 - (1.0 / flat) * square;
  const T cube = left * left * left;
  const T dip = recess * (cube * left), dip_rate = (-4.0 * recess / flat) * cube;
  const T root = sqrt(square + dip * dip);
  const T height = root - 2.0 * dip, height_rate = (0.5 + dip * dip_rate) / root - 2.0 * dip_rate;
  return rim.center + rim.shape->radius *
                          (height * direction - (2.0 * cosine * height_rate) * (square * rim.axis - cosine * radial));
}

template <class T>
Span<T> from_face(const Element<T>& face, const Element<T>& other) {
  Vec3<T> place = other.center;
  if (other.form == Form::rim) place = rim_support(other, -face.axis);
  if (other.form == Form::ellipsoid) place -= ellipsoid_support(*other.shape, face.axis);
  const T height = dot(face.axis, place - face.center);
  Span<T> span{place - height * face.axis, face.axis, height, inside_face(face, place)};
  if (other.form == Form::foot) {
    // The small factor lets reach() keep the raised feet of a cap that is falling flat.
    const T tilt = norm(cross(face.axis, other.axis));
    span.extent = smaller(span.extent, 0.05 * (other.shape->radius * (flat_tilt - tilt)));
  }
  return span;
}

template <class T>
Span<T> from_ellipsoid(const Element<T>& ellipsoid, const Element<T>& other, const Vec3<T>& center) {
  EllipsoidPair<T> pair{ellipsoid.shape, center - ellipsoid.center};
  if (other.form == Form::ellipsoid) pair.second = other.shape;
  if (other.form == Form::line) pair.barred = other.axis;
  if (ellipsoid.planar) pair.barred.z = T(1.0);
  const Vec3<T> normal = normal_between(pair);
  return {ellipsoid.center + ellipsoid_support(*ellipsoid.shape, normal), normal, dot(normal, pair.between(normal))};
}

/// Two curves whose nearest points are `from` and `to`, with these unit tangents there.
template <class T>
Span<T> crossing(const Element<T>& a, const Vec3<T>& from, const Vec3<T>& along_a, const Element<T>& b,
                 const Vec3<T>& to, const Vec3<T>& along_b, double size) {
  const Vec3<T> product = cross(along_a, along_b);
  const T sine = norm(product);
  const Point apart = a.is_round() && b.is_round() ? value(to - from) : outward(a, from) - outward(b, to);
  if (value(sine) < 1e-10) {
    const Vec3<T> normal = Vec3<T>::constant(norm(apart) > 0.0 ? unit(apart) : value(a.shape->rotation.y));
    return {from, normal, dot(normal, to - from), T(-10.0 * size)};
  }
  const Vec3<T> normal = signed_by(sign_of(dot(apart, value(product))), product / sine);
  return {from, normal, dot(normal, to - from), a.form == Form::rim ? size * (sine - least_crossing) : T(boundless)};
}

template <class T>
Span<T> between_lines(const Element<T>& a, const Element<T>& b, double size) {
  const Vec3<T> product = cross(a.axis, b.axis);
  const T square = dot(product, product);
  Vec3<T> from = a.center;
  if (value(square) > 1e-20) from += (dot(cross(b.center - a.center, b.axis), product) / square) * a.axis;
  return crossing(a, from, a.axis, b, foot_on(b, from), b.axis, size);
}

template <class T>
Span<T> between_places(const Element<T>& a, const Vec3<T>& from, const Vec3<T>& to, double size) {
  return between_points(from, to, size, [&] { return a.shape->rotation.y; });
}

/// m: how far a rim's tilt against a line or a rim, and the side that `place` is on, are within those of its branch.
template <class T>
T inside_branch(const Element<T>& rim, const Element<T>& other, const Vec3<T>& place, double size) {
  const T tilt = other.form == Form::rim ? norm(cross(rim.axis, other.axis)) : abs(dot(rim.axis, other.axis));
  if (rim.branch == Branch::only) return size * (tilt - branching_tilt);
  const T left = dot(place - rim.center, leftward(rim, other));
  return smaller(size * (branching_tilt - tilt), rim.branch == Branch::left ? left : -left);
}

template <class T>
Span<T> from_rim(const Element<T>& rim, const Element<T>& other, double size) {
  if (other.form == Form::point) return between_places(rim, foot_on(rim, other.center), other.center, size);
  const Vec3<T> from = nearest_on_rim(rim, other);
  if (other.form == Form::ellipsoid) return from_ellipsoid(other, rim, from).reversed();
  const Vec3<T> to = foot_on(other, from);
  const auto tangent = [](const Element<T>& curve, const Vec3<T>& place) {
    return curve.form == Form::rim ? cross(curve.axis, radial_at(curve, place)) : curve.axis;
  };
  Span<T> span = other.is_round() ? between_places(rim, from, to, size)
                                  : crossing(rim, from, tangent(rim, from), other, to, tangent(other, to), size);
  span.extent = smaller(span.extent, inside_branch(rim, other, from, size));
  return span;
}

/// The sine by which `normal` is inside the borders of a part's cone at which a contact with `other` passes on
/// smoothly. It does not where the other is flat along the way out: a line beside it, or a rim that lies flat.
template <class T>
T inside_smooth_borders(const Element<T>& element, const Vec3<T>& place, const Vec3<T>& normal,
                        const Element<T>& other) {
  if (other.form == Form::rim && !element.is_round() && std::abs(dot(value(normal), value(other.axis))) > beside)
    return T(1.0);
  const T inside = inside_cone(element, normal, other.form == Form::line ? value(other.axis) : Point{});
  const bool leads_to_cap = element.form == Form::rim && other.form != Form::line;
  return leads_to_cap ? smaller(inside, dot(normal, radial_at(element, place))) : inside;
}

template <class T>
Span<T> between_parts(const Element<T>& a, const Element<T>& b, double size) {
  if (a.form > b.form) return between_parts(b, a, size).reversed();
  if (a.form == Form::face) return from_face(a, b);
  Span<T> span = a.form == Form::rim         ? from_rim(a, b, size)
                 : a.form == Form::ellipsoid ? from_ellipsoid(a, b, b.center)
                 : b.form == Form::line
                     ? between_lines(a, b, size)
                     : between_places(a, a.form == Form::line ? foot_on(a, b.center) : a.center, b.center, size);
  const Vec3<T> to = span.from + span.distance * span.normal;
  if (a.form == Form::line) span.extent = smaller(span.extent, a.half - abs(dot(span.from - a.center, a.axis)));
  if (b.form == Form::line) span.extent = smaller(span.extent, b.half - abs(dot(to - b.center, b.axis)));
  if (a.form == Form::line && b.form == Form::line) return span;
  // A cone's border is always a round one, so it is scaled to take the same share of either tolerance.
  const double length = size * (is_sharp(a, b) ? border / round_border : 1.0);
  const T cone =
      smaller(inside_smooth_borders(a, span.from, span.normal, b), inside_smooth_borders(b, to, -span.normal, a));
  span.extent = smaller(span.extent, length * cone);
  return span;
}

template <class T>
Proximity<T> on_surfaces(const Element<T>& a, const Element<T>& b, const Span<T>& span, double size) {
  const T gap = span.distance - a.rounding - b.rounding;
  return {gap, span.normal, span.from + (a.rounding + 0.5 * gap) * span.normal,
          span.extent + reach(size * (is_sharp(a, b) ? border : round_border), gap)};
}

double inside_whole_cone(const Element<double>& element, const Point& place, const Point& normal) {
  if (element.form == Form::face) return 1.0;
  const double inside = inside_cone(element, normal);
  return element.form == Form::rim ? std::min(inside, dot(normal, radial_at(element, place))) : inside;
}

}  // namespace

template <class T>
Proximity<T> proximity_of(const Shape<T>& a, const Shape<T>& b, bool planar, std::uint32_t feature) {
  const double size = pair_size(sizes_of(a), sizes_of(b), planar);
  const Element<T> first(a, feature >> part_bits, planar);
  const Element<T> second(b, feature & ((1U << part_bits) - 1), planar);
  return on_surfaces(first, second, between_parts(first, second, size), size);
}

Measured measure(const Element<double>& a, const Element<double>& b, double size) {
  const Span<double> span = between_parts(a, b, size);
  Measured near{on_surfaces(a, b, span, size)};
  near.tolerance = near.extent - span.extent;
  if (near.extent > -least_extent * size) {
    near.cone = std::min(inside_whole_cone(a, span.from, span.normal),
                         inside_whole_cone(b, span.from + span.distance * span.normal, -span.normal));
  }
  return near;
}

template Proximity<double> proximity_of(const Shape<double>&, const Shape<double>&, bool, std::uint32_t);
template Proximity<Jet> proximity_of(const Shape<Jet>&, const Shape<Jet>&, bool, std::uint32_t);
template Proximity<Var> proximity_of(const Shape<Var>&, const Shape<Var>&, bool, std::uint32_t);
template Proximity<Dual<double>> proximity_of(const Shape<Dual<double>>&, const Shape<Dual<double>>&, bool,
                                              std::uint32_t);
template Proximity<Dual<Jet>> proximity_of(const Shape<Dual<Jet>>&, const Shape<Dual<Jet>>&, bool, std::uint32_t);
template Proximity<Dual<Var>> proximity_of(const Shape<Dual<Var>>&, const Shape<Dual<Var>>&, bool, std::uint32_t);

}  // namespace saltus::inline geometry::collision::convex
