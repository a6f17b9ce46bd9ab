#include "geometry/convex/curved.hpp"

namespace saltus::inline geometry::collision::convex {
namespace {

/// rad. Newton's method squares the error, so after a step this short only rounding is left. One more
/// iteration then gives the Jacobian at the solution.
constexpr double last_step = 1e-8;
constexpr int most_iterations = 60;

/// Q v / sqrt(n^T Q n), where Q is the square of an ellipsoid's semi-axes. For v = n that is its support point.
Point stretch(const Solid& ellipsoid, const Point& normal, const Point& v) {
  const Point own = times(ellipsoid.rotation.transposed_times(v), ellipsoid.half);
  return ellipsoid.rotation * times(own, ellipsoid.half) /
         norm(times(ellipsoid.rotation.transposed_times(normal), ellipsoid.half));
}

Point stretch(const EllipsoidPair<double>& pair, const Point& normal, const Point& v) {
  const Point first = stretch(*pair.first, normal, v);
  return pair.second == nullptr ? first : first + stretch(*pair.second, normal, v);
}

Point any_across(const Point& direction) {
  return unit(cross(direction, std::abs(direction.x) < 0.6 ? Point{1.0, 0.0, 0.0} : Point{0.0, 1.0, 0.0}));
}

/// At the solution, offset = stretch(normal) + gap * normal. Solving that for the last two normals comes close to it
/// from anywhere, which Newton's method would not.
Point rough_normal(const EllipsoidPair<double>& pair) {
  const double size = bounding_radius(*pair.first);
  const Point offset = across(pair.barred, pair.offset);
  if (norm(offset) < 1e-13 * size) return norm(pair.barred) > 0.0 ? any_across(pair.barred) : pair.first->rotation.y;
  Point normal = unit(offset);
  for (int round = 0; round < 3; ++round) {
    const double gap = std::max(dot(normal, pair.between(normal)), 0.0);
    const auto column = [&](const Point& axis) {
      const Point free = across(pair.barred, axis);
      return across(pair.barred, stretch(pair, normal, free)) + gap * free + size * (axis - free);
    };
    const Point x = column({1.0, 0.0, 0.0}), y = column({0.0, 1.0, 0.0}), z = column({0.0, 0.0, 1.0});
    normal = unit(across(pair.barred, Mat3<double>{cross(y, z), cross(z, x), cross(x, y)}.transposed_times(offset)));
  }
  return normal;
}

/// In the tangent plane, the Hessian of minus the gap is the sum of the radii of curvature and the gap.
Mat3<double> inverse_hessian(const EllipsoidPair<double>& pair, const Point& normal, double gap) {
  const auto radii = [&](const Point& u, const Point& v) {
    double sum = 0.0;
    for (const Solid* ellipsoid : {pair.first, pair.second}) {
      if (ellipsoid == nullptr) continue;
      const Point support = ellipsoid_support(*ellipsoid, normal);
      sum += dot(u, stretch(*ellipsoid, normal, v)) - dot(u, support) * dot(v, support) / dot(normal, support);
    }
    return sum;
  };
  const bool one_way = norm(pair.barred) > 0.0;
  const Point u = one_way ? cross(pair.barred, normal) : any_across(normal);
  const Point v = one_way ? Point{} : cross(normal, u);
  double uu = radii(u, u), vv = one_way ? uu : radii(v, v);
  const double uv = one_way ? 0.0 : radii(u, v);
  // An overlap as deep as the least radius has no one normal; the derivatives are kept finite there.
  const double shift = std::max(gap, -0.99 * 0.5 * (uu + vv - std::hypot(uu - vv, 2.0 * uv)));
  uu += shift;
  vv += shift;
  const Point by_u = (vv * u - uv * v) / (uu * vv - uv * uv), by_v = (uu * v - uv * u) / (uu * vv - uv * uv);
  return {u.x * by_u + v.x * by_v, u.y * by_u + v.y * by_v, u.z * by_u + v.z * by_v};
}

/// The distance to another element as a function of the angle round a rim; for a line or a rim, half its square.
class RimDistance {
 public:
  RimDistance(const Element<double>& rim, const Element<double>& other) : rim_(rim), other_(other) {}

  double angle_of(const Point& radial) const {
    return std::atan2(dot(radial, rim_.shape->rotation.z), dot(radial, rim_.shape->rotation.y));
  }

  /// Cheap, and least at the same angle if they touch.
  double rough(double angle) const {
    const Point place = rim_.center + rim_.shape->radius * radial(angle);
    if (other_.form != Form::ellipsoid) return norm(place - foot_on(other_, place));
    const Point& half = other_.shape->half;
    const Point own = other_.shape->rotation.transposed_times(place - other_.center);
    return norm(Point{own.x / half.x, own.y / half.y, own.z / half.z});
  }

  /// To the minimum that is downhill of `angle`: Newton's method, kept within a bracket.
  RimSolution descend(double angle) const {
    constexpr double longest_step = 0.25;
    double low = -boundless, high = boundless, curvature = 0.0;
    bool is_last = false;
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      const double gradient = derivatives(angle, curvature);
      (gradient < 0.0 ? low : high) = angle;
      const double step = std::clamp(-gradient / curvature, -longest_step, longest_step);
      angle += step;
      if (is_last) break;
      is_last = std::abs(step) < last_step;
      if (!is_last && (angle <= low || angle >= high)) angle = 0.5 * (low + high);
    }
    return {angle, curvature};
  }

 private:
  Point radial(double angle) const {
    return std::cos(angle) * rim_.shape->rotation.y + std::sin(angle) * rim_.shape->rotation.z;
  }

  /// Returns tangent . away. Its derivative is kept above zero, which it reaches where two minima merge.
  double derivatives(double angle, double& curvature) const {
    const double radius = rim_.shape->radius;
    const Point out = radial(angle), tangent = cross(rim_.shape->rotation.x, out), place = rim_.center + radius * out;
    if (other_.form == Form::ellipsoid) {
      const NormalSolution found = solve_normal({other_.shape, place - other_.center});
      curvature = std::max(radius * dot(tangent, found.inverse_hessian * tangent) - dot(out, found.normal), 1e-9);
      return dot(tangent, found.normal);
    }
    // The foot follows at this share of the point's speed.
    double follows = std::pow(dot(tangent, other_.axis), 2);
    if (other_.form == Form::rim) {
      const Point other_out = toward(other_, place);
      follows = std::pow(dot(tangent, cross(other_.axis, other_out)), 2) * other_.shape->radius /
                std::max(dot(other_out, place - other_.center), 1e-13 * radius);
    }
    const Point away = place - foot_on(other_, place);
    curvature = std::max(radius * (1.0 - follows) - dot(out, away), 1e-9 * radius);
    return dot(tangent, away);
  }

  const Element<double>& rim_;
  const Element<double>& other_;
};

}  // namespace

NormalSolution solve_normal(const EllipsoidPair<double>& pair) {
  NormalSolution found{rough_normal(pair)};
  Point between = pair.between(found.normal);
  bool is_last = false;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const Point from = found.normal;
    const double gap = dot(from, between);
    found.inverse_hessian = inverse_hessian(pair, from, gap);
    Point step = found.inverse_hessian * between;
    for (;; step = 0.5 * step) {
      found.normal = unit(from + step);
      between = pair.between(found.normal);
      if (dot(found.normal, between) >= gap || !(norm(step) > 1e-5)) break;  // Shorter gains are lost in rounding.
    }
    if (is_last) break;
    is_last = !(norm(step) > last_step);
  }
  return found;
}

RimSolution solve_rim(const Element<double>& rim, const Element<double>& other) {
  constexpr std::size_t samples = 16;
  constexpr double spacing = 2.0 * std::numbers::pi / samples;
  const RimDistance distance(rim, other);
  const bool whole = rim.branch == Branch::only;
  const std::size_t count = whole ? samples : samples / 2;
  double first = 0.0;
  if (!whole) {
    const Point left = leftward(rim, other);
    first = distance.angle_of(rim.branch == Branch::left ? left : -left) - 0.5 * std::numbers::pi + 0.5 * spacing;
  }
  const auto angle_at = [&](std::size_t i) { return first + spacing * static_cast<double>(i); };
  std::array<double, samples> heights{};
  for (std::size_t i = 0; i < count; ++i) heights[i] = distance.rough(angle_at(i));
  const auto lowest =
      static_cast<std::size_t>(std::min_element(heights.begin(), heights.begin() + count) - heights.begin());

  RimSolution best = distance.descend(angle_at(lowest));
  for (std::size_t i = 0; whole && i < samples; ++i) {
    if (i == lowest || heights[i] >= heights[(i + 1) % samples] || heights[i] > heights[(i + samples - 1) % samples])
      continue;
    const RimSolution next = distance.descend(angle_at(i));
    if (distance.rough(next.angle) < distance.rough(best.angle)) best = next;
  }
  return best;
}

}  // namespace saltus::inline geometry::collision::convex
