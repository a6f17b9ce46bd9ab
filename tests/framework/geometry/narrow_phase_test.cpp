#include <algorithm>

#include "solids.hpp"

namespace saltus::test {
namespace {

const std::vector primitives{ShapeKind::sphere, ShapeKind::capsule, ShapeKind::box};
const std::vector solids{ShapeKind::sphere,   ShapeKind::capsule,   ShapeKind::box,
                         ShapeKind::cylinder, ShapeKind::ellipsoid, ShapeKind::hull};

// The reference knows no features: it projects onto each core in turn until the two points stop moving.

Point project(const Solid& shape, const Point& point) {
  Point local = shape.rotation.transposed_times(point - shape.position);
  for (std::size_t k = 0; k < 3; ++k) local[k] = std::clamp(local[k], -shape.half[k], shape.half[k]);
  return shape.position + shape.rotation * local;
}

/// How far `direction` separates the cores: a lower bound on their distance.
double gap_along(const Solid& a, const Solid& b, const Point& direction) {
  return dot(direction, project(b, b.position - 1e9 * direction) - project(a, a.position + 1e9 * direction));
}

struct Bounds {
  double lower = 0, upper = 0;
};

Bounds distance_bounds(const Solid& a, const Solid& b) {
  Point on_a = a.position, on_b;
  for (int round = 0; round < 300; ++round) {
    on_b = project(b, on_a);
    const Point next = project(a, on_b);
    const bool still = norm(next - on_a) < 1e-13;
    on_a = next;
    if (still) break;
  }
  const double distance = norm(on_b - on_a);
  const double lower = distance > 1e-9 ? gap_along(a, b, (on_b - on_a) / distance) : -1e9;
  return {lower - a.radius - b.radius, distance - a.radius - b.radius};
}

}  // namespace

TEST_CASE("features report an overlap when there is one, and only then") {
  for_touching_pairs(primitives, primitives, 60, [](const Solid& a, const Solid& touching, bool planar, Draw& draw) {
    for (const double shift : {0.0, 1e-4, 0.03}) {
      CAPTURE(shift);
      Solid b = touching;
      b.position += draw.vector(shift);
      const Bounds truth = distance_bounds(a, b);
      const double apart = separation(a, b, planar);
      const bool boxes = a.kind == ShapeKind::box && b.kind == ShapeKind::box;
      CHECK(apart <= truth.upper + 1e-9);
      if (!boxes) CHECK(apart >= truth.lower - 1e-6);
      if (truth.lower > 1e-6) CHECK(apart > 0.0);

      const auto features = features_of(a, b, 0.01, planar);
      CHECK(std::adjacent_find(features.begin(), features.end(), std::greater_equal<>()) == features.end());
      double least = 1e9;
      for (const std::uint32_t id : features) {
        const Proximity<double> near = proximity(a, b, planar, id);
        least = std::min(least, near.gap);
        CHECK(near.extent > -1e-8 * pair_size(a, b, planar));
        CHECK(std::abs(norm(near.normal) - 1.0) < 1e-12);
        if (planar) CHECK(near.normal.z == 0.0);
        if (std::abs(near.gap) > 1e-12) continue;
        CHECK(norm(project(a, near.point) - near.point) < a.radius + 1e-6);
        CHECK(norm(project(b, near.point) - near.point) < b.radius + 1e-6);
      }
      if (apart >= 0.0) CHECK(least > -1e-8);
      if (apart < (boxes ? 1e-12 : 0.009)) CHECK(least < apart + 1e-7);
      if (apart < 0.0) CHECK(least > 2.0 * apart - 1e-8);
    }
  });
}

TEST_CASE("the gap changes at the normal velocity of the point, and Jets agree with differences") {
  const auto check = [](const Solid& a, const Solid& b, bool planar, Draw& draw) {
    const Point va = draw.vector(1), wa = draw.spin(1), vb = draw.vector(1), wb = draw.spin(1);
    for (const std::uint32_t id : features_of(a, b, 0.01, planar)) {
      const Proximity<Jet> near = proximity(moving(a, va, wa), moving(b, vb, wb), planar, id);
      const Point at = value(near.point);
      const Point relative = vb + cross(wb, at - b.position) - va - cross(wa, at - a.position);
      CHECK(std::abs(near.gap.v[0] - dot(value(near.normal), relative)) < 1e-6);
      const MovingProximity<double> flow = moving_proximity<double>(a, {va, wa}, b, {vb, wb}, planar, id);
      CHECK(std::abs(flow.gap - value(near.gap)) < 1e-12);
      CHECK(norm(flow.normal_rate - rate(near.normal)) < 1e-9 * (1.0 + norm(flow.normal_rate)));
      CHECK(norm(flow.point_rate - rate(near.point)) < 1e-9 * (1.0 + norm(flow.point_rate)));
      if (norm(rate(near.normal)) + norm(rate(near.point)) > 100.0) continue;  // Too curved for a difference.
      constexpr double h = 1e-7;
      const Proximity<double> before = proximity(moved(a, va, wa, -h), moved(b, vb, wb, -h), planar, id);
      const Proximity<double> after = proximity(moved(a, va, wa, h), moved(b, vb, wb, h), planar, id);
      CHECK(norm((after.normal - before.normal) / (2 * h) - rate(near.normal)) < 1e-4);
      CHECK(norm((after.point - before.point) / (2 * h) - rate(near.point)) < 1e-4);
    }
  };
  for_touching_pairs(solids, solids, 15, check);
  for_touching_pairs({ShapeKind::plane}, solids, 15, check);
  Draw draw(false);
  check(box({1, 1, 1}), box({1, 1, 1}, {0, 0, 2}), false, draw);
  check(capsule(0.5, 1), capsule(0.5, 1, {0, 0, 1}), false, draw);
  check(Solid{ShapeKind::plane}, box({1, 1, 1}, {0, 0, 1}), false, draw);
  check(capsule(0.5, 1, {0, 0, 0.5}), Solid{ShapeKind::plane}, false, draw);
}

TEST_CASE("the unit of length does not matter") {
  for_touching_pairs(solids, solids, 6, [](const Solid& a, const Solid& b, bool planar, Draw&) {
    for (const double unit : {0x1p-20, 0x1p20}) {
      const auto in_unit = [&](Solid shape) {
        shape.radius *= unit;
        shape.half = unit * shape.half;
        shape.position = unit * shape.position;
        return shape;
      };
      const auto features = features_of(a, b, 0.01, planar);
      CHECK(features_of(in_unit(a), in_unit(b), 0.01 * unit, planar) == features);
      for (const std::uint32_t id : features) {
        const double extent = proximity(a, b, planar, id).extent;
        if (extent < 1e9) CHECK(proximity(in_unit(a), in_unit(b), planar, id).extent == unit * extent);
      }
    }
  });
}

TEST_CASE("a box rests on the corners of the common polygon") {
  const Solid below = box({1, 1, 1});
  check_rests(below, box({1, 1, 1}, {0, 0, 2}), 4);
  check_rests(below, box({1, 1, 1}, {1e-9, -1e-9, 2}, {0, 0, 1e-9}), 4);
  check_rests(below, box({1, 1, 1}, {0, 0, 2}, {0, 0, 1e-5}), 4);
  check_rests(below, box({1, 1, 1}, {0, 0, 2}, {0, 0, 0.3}), 8);
  check_rests(below, box({1, 1, 1}, {0.5, 0, 2}), 4);
  check_rests(below, box({1, 1, 1}, {0.5, 0.3, 2}), 4);
  check_rests(below, box({3, 0.2, 0.01}, {0, 0, 1.01}), 4);
  check_rests(below, box({3, 3, 1}, {0, 0, 2}), 4);
  check_rests(box({1, 1, 0}), box({1, 1, 0}, {0, 2, 0}), 2, {0, 1, 0}, true);
  check_rests(box({1, 1, 0}), box({1, 1, 0}, {0.7, 2, 0}), 2, {0, 1, 0}, true);
  const double eighth = std::numbers::pi / 4;
  check_rests(box({1, 1, 1}, {}, {eighth, 0, 0}), box({1, 1, 1}, {0, 0, 2 * std::sqrt(2.0)}, {0, eighth, 0}), 1);
}

TEST_CASE("ids last while a box slides and rocks") {
  const Solid below = box({1, 1, 1});
  const auto at_rest = features_of(below, box({1, 1, 1}, {0.5, 0.3, 2}), 0.05);
  CHECK(features_of(below, box({1, 1, 1}, {0.6, 0.2, 2.01}, {0.005, -0.004, 0.02}), 0.05) == at_rest);
  CHECK(features_of(below, box({1, 1, 1}, {0.4, 0.4, 1.9}, {-0.005, 0.004, 0}), 0.05) == at_rest);
}

TEST_CASE("a box does not trip on the side of a level tile") {
  CHECK(features_of(box({1, 1, 1}), box({0.5, 0.5, 0.5}, {-1.51, 0, 1.5 - 1e-10}), 0.05).empty());
  CHECK(features_of(box({1, 1, 1}), box({0.5, 0.5, 0.5}, {-1.5, 0, 1.5})).empty());
  check_rests(box({1, 1, 1}), box({0.5, 0.5, 0.5}, {-1.49, 0, 1.5}), 4);
  CHECK(features_of(box({1, 1, 1}), box({0.5, 0.5, 0.5}, {-1.51, 0, 1.4}), 0.05).size() == 4);
}

TEST_CASE("a capsule lies on two points") {
  const Solid table = box({1, 1, 1});
  for (const double half : {0.5, 1.0, 2.0}) {
    check_rests(table, capsule(0.1, half, {0, 0, 1.1}), 2);
    check_rests(table, capsule(0.1, half, {0.8, 1.0, 1.1}), 2);
    check_rests(table, capsule(0.1, half, {0.8, 0, 1.1}, {0, 0, 0.5}), 2);
    check_rests(box({1, 1, 0}), capsule(0.1, half, {0, 1.1, 0}), 2, {0, 1, 0}, true);
    check_rests(capsule(0.2, 1), capsule(0.1, half, {0, 0, 0.3}), 2);
    check_rests(capsule(0.2, 1), capsule(0.1, half, {0.9, 0.3, 0}), 2, {0, 1, 0}, true);
    check_rests(capsule(0.2, 1), capsule(0.1, half, {0, 0, 0.3}, {0, 0, 1}), 1);
    check_rests(Solid{ShapeKind::plane}, capsule(0.1, half, {0, 0, 0.1}), 2);
  }
}

TEST_CASE("a sphere leaves a face, an edge and a corner where their extents end") {
  const Solid table = box({1, 1, 1});
  const auto only = [&](const Point& at) { return features_of(table, sphere(0.5, at)).at(0); };
  const auto face = only({0.9, 0.5, 1.3}), edge = only({1.1, 0.5, 1.3}), tip = only({1.1, 1.1, 1.3});
  CHECK(face != edge);
  CHECK(edge != tip);
  CHECK(proximity(table, sphere(0.5, {1.2, 0.5, 1.3}), false, face).extent == doctest::Approx(-0.2));
  CHECK(proximity(table, sphere(0.5, {1.2, 0.9, 1.3}), false, edge).extent == doctest::Approx(0.1));
  CHECK(proximity(table, sphere(0.5, {1.2, 0.9, 1.3}), false, tip).extent == doctest::Approx(-0.1));
}

TEST_CASE("against a plane each corner below the margin counts, however deep") {
  const Solid floor{ShapeKind::plane};
  check_rests(floor, box({1, 2, 3}, {5, 5, 3}), 4);
  check_rests(box({1, 2, 3}, {5, 5, 3}), floor, 4, {0, 0, -1});
  check_rests(floor, sphere(1e-6, {5, 5, 1e-6}), 1);
  CHECK(features_of(floor, box({1, 2, 3}, {0, 0, -10})).size() == 8);
  CHECK(separation(box({1, 1, 1}, {0, 0, 2}, {std::numbers::pi / 4, 0, 0}), floor, false) ==
        doctest::Approx(2 - std::sqrt(2.0)));
}

TEST_CASE("coincident centres give finite derivatives") {
  const Solid egg{.kind = ShapeKind::ellipsoid, .half = {0.3, 0.2, 0.1}};
  const std::array shapes{sphere(0.1, {}), capsule(0.1, 1), box({1, 1, 1}), cylinder(0.2, 0.5), egg};
  for (const Solid& a : shapes) {
    for (const Solid& b : shapes) {
      const auto features = features_of(a, b);
      CHECK(separation(a, b, false) < 0.0);
      if (std::max(a.kind, b.kind) <= ShapeKind::box) CHECK(!features.empty());
      for (const std::uint32_t id : features) {
        const Proximity<Jet> near = proximity(moving(a, {1, 2, 3}, {1, 0, 1}), moving(b, {}, {}), false, id);
        CHECK(std::isfinite(near.gap.v[0] + near.extent.v[0] + norm(rate(near.normal)) + norm(rate(near.point))));
      }
    }
  }
}

}  // namespace saltus::test
