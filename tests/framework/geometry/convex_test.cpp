// Cylinders, ellipsoids and hulls, against a reference that knows only their support functions and what they contain.
#include <algorithm>

#include "solids.hpp"

namespace saltus::test {
namespace {

const std::vector curved_or_hull{ShapeKind::cylinder, ShapeKind::ellipsoid, ShapeKind::hull};
const std::vector solids{ShapeKind::sphere,   ShapeKind::capsule,   ShapeKind::box,
                         ShapeKind::cylinder, ShapeKind::ellipsoid, ShapeKind::hull};
constexpr double quarter = std::numbers::pi / 2;
constexpr Point upright{0, -quarter, 0};

/// How far a shape reaches along a unit vector.
double height(const Solid& shape, const Point& direction) {
  const Point own = shape.rotation.transposed_times(direction);
  const Point stretched = scaled(own, shape.half);
  double reach = std::abs(stretched.x) + std::abs(stretched.y) + std::abs(stretched.z);
  if (shape.kind <= ShapeKind::capsule) reach += shape.radius;
  if (shape.kind == ShapeKind::cylinder) reach += shape.radius * std::hypot(own.y, own.z);
  if (shape.kind == ShapeKind::ellipsoid) reach = norm(stretched);
  if (shape.kind == ShapeKind::plane) reach = 0.0;
  if (shape.kind == ShapeKind::hull) {
    reach = -1e9;
    for (const Point& vertex : shape.hull->vertices()) reach = std::max(reach, dot(stretched, vertex));
  }
  return dot(direction, shape.position) + reach;
}

/// m, roughly: how far a point is outside a shape.
double outside(const Solid& shape, const Point& point, bool planar) {
  Point own = shape.rotation.transposed_times(point - shape.position);
  if (shape.kind == ShapeKind::plane) return dot(shape.rotation.z, point - shape.position);
  if (shape.kind == ShapeKind::cylinder)
    return std::max(std::abs(own.x) - shape.half.x, std::hypot(own.y, own.z) - shape.radius);
  if (shape.kind <= ShapeKind::box) {
    for (std::size_t k = 0; k < 3; ++k) own[k] = std::max(std::abs(own[k]) - shape.half[k], 0.0);
    return norm(own) - shape.radius;
  }
  own = {own.x / shape.half.x, own.y / shape.half.y, planar ? 0.0 : own.z / shape.half.z};
  double beyond = norm(own) - 1.0;
  if (shape.kind == ShapeKind::hull) {
    beyond = -1.0;
    for (const Hull::Face& face : shape.hull->faces()) beyond = std::max(beyond, dot(face.normal, own) - face.offset);
  }
  return beyond * half_thickness(shape, planar);
}

/// How far outside its rim the point of a cap that is almost flat may be.
double overhang(const Solid& shape, const Point& normal) {
  return shape.kind == ShapeKind::cylinder && norm(cross(shape.rotation.x, normal)) < 0.01 ? 0.004 * shape.radius : 0.0;
}

/// Two points in the shapes bound the distance from above, and an axis bounds it from below. Where the bounds meet,
/// that is the distance.
void check_against_bounds(const Solid& a, const Solid& touching, bool planar, Draw& draw) {
  for (const double shift : {0.0, 1e-6, 1e-3}) {
    CAPTURE(shift);
    Solid b = touching;
    b.position += draw.vector(shift * std::min(1.0, 20.0 * pair_size(a, b, planar)));
    const double apart = separation(a, b, planar);
    // A cylinder that is almost flat may dip by this much between its feet.
    const bool has_feet = a.kind == ShapeKind::cylinder || b.kind == ShapeKind::cylinder;
    const double tolerance = has_feet ? 2e-5 * std::max(a.radius, b.radius) : 1e-8;
    double least = 1e9, lower = -1e9;
    for (const std::uint32_t id : features_of(a, b, 0.01, planar)) {
      const Proximity<double> near = proximity(a, b, planar, id);
      least = std::min(least, near.gap);
      lower = std::max(lower, -height(b, -near.normal) - height(a, near.normal));
      CHECK(id < 1U << 30U);
      CHECK(near.extent > -1e-8 * pair_size(a, b, planar));
      if (planar) CHECK(near.normal.z == 0.0);
      const double slack =
          1e-6 + tolerance + 0.11 * std::abs(near.gap) + overhang(a, near.normal) + overhang(b, near.normal);
      CHECK(outside(a, near.point - 0.5 * near.gap * near.normal, planar) < slack);
      CHECK(outside(b, near.point + 0.5 * near.gap * near.normal, planar) < slack);
    }
    CHECK(least > std::min(2.0 * apart, 0.0) - 1e-8);
    if (shift == 0.0) CHECK(std::abs(apart) < 1e-9);
    if (apart > 1e-9 && shift > 1e-6) continue;  // Two sharp points may be nearest, and they are no feature.
    CHECK(least < apart + tolerance);
    CHECK(std::abs(lower - apart) < 1e-8);
  }
}

ConvexMesh prism(std::size_t sides, double radius, double half_height) {
  Mesh mesh;
  for (std::size_t i = 0; i < sides; ++i) {
    const double angle = 4.0 * quarter * (static_cast<double>(i) + 0.5) / static_cast<double>(sides);
    for (const double z : {-half_height, half_height})
      mesh.vertices.push_back({radius * cos(angle), radius * sin(angle), z});
  }
  return convex_mesh(mesh, "prism");
}

Solid placed(const ConvexMesh& mesh, const Point& at, const Point& turn = {}) {
  Solid shape = mesh.shape();
  shape.position += at;
  shape.rotation = turned(turn);
  return shape;
}

}  // namespace

TEST_CASE("cylinders, ellipsoids and hulls touch every shape where they should") {
  for_touching_pairs(curved_or_hull, solids, 20, check_against_bounds);
  for_touching_pairs({ShapeKind::plane}, curved_or_hull, 20, check_against_bounds);
}

TEST_CASE("the rates of a normal and a point have the right derivatives") {
  for_touching_pairs(curved_or_hull, solids, 5, [](const Solid& a, const Solid& b, bool planar, Draw& draw) {
    const Twist<double> of_a{draw.vector(1), draw.spin(1)}, of_b{draw.vector(1), draw.spin(1)};
    const auto constant = [](const Twist<double>& twist) {
      return Twist<Jet>{Vec3<Jet>::constant(twist.velocity), Vec3<Jet>::constant(twist.spin)};
    };
    const Point shift = draw.vector(1), turn = draw.spin(1);
    for (const std::uint32_t id : features_of(a, b, 1e-6, planar)) {
      const MovingProximity<Jet> near =
          moving_proximity(moving(a, {}, {}), constant(of_a), moving(b, shift, turn), constant(of_b), planar, id);
      const double size = 1.0 + norm(rate(near.normal_rate)) + norm(rate(near.point_rate));
      if (size > 1e4 || pair_size(a, b, planar) < 1e-3) continue;  // Too curved for a difference.
      constexpr double h = 1e-7;
      const auto before = moving_proximity(a, of_a, moved(b, shift, turn, -h), of_b, planar, id);
      const auto after = moving_proximity(a, of_a, moved(b, shift, turn, h), of_b, planar, id);
      CHECK(norm((after.normal_rate - before.normal_rate) / (2 * h) - rate(near.normal_rate)) < 1e-5 * size);
      CHECK(norm((after.point_rate - before.point_rate) / (2 * h) - rate(near.point_rate)) < 1e-5 * size);
    }
  });
}

TEST_CASE("a cylinder stands on its feet, lies on its rims, and leans on one point") {
  const Solid floor{ShapeKind::plane}, table = box({1, 1, 1}, {0, 0, -1});
  for (const Solid& ground : {floor, table, cylinder(1, 1, {0, 0, -1}, upright)}) {
    check_rests(ground, cylinder(0.1, 0.2, {0.1, 0, 0.2}, upright), 8);
    check_rests(ground, cylinder(0.1, 0.2, {0.1, 0, 0.1}, {0.3, 0, 0}), 2);
    check_rests(ground, cylinder(0.1, 0.2, {0, 0, 0.2 * sin(0.7) + 0.1 * cos(0.7)}, {0, 0.7, 0}), 1);
  }
  check_rests(cylinder(0.1, 0.2, {0, 0, -0.2}, upright), cylinder(0.1, 0.2, {0, 0, 0.2}, upright), 8);
  // Over an edge: five feet, and where the rim crosses it.
  check_rests(table, cylinder(0.1, 0.2, {0.97, 0, 0.2}, upright), 7);
  check_rests(table, cylinder(0.1, 0.2, {0.9, 0, 0.1}), 2);
  check_rests(cylinder(0.1, 0.2, {0, 0, -0.2}, upright), capsule(0.05, 1, {0, 0.02, 0.05}), 2);
  for (const double offset : {0.0, 0.1})
    check_rests(cylinder(0.2, 0.5, {0, 0, -0.2}), cylinder(0.1, 0.5, {offset, 0, 0.1}), 2);
  check_rests(cylinder(0.2, 0.5, {0, 0, -0.2}), cylinder(0.1, 0.5, {0, 0, 0.1}, {0, 0, 1}), 1);
  check_rests(box({1, 1, 0}), cylinder(0.1, 0.2, {0, 1.1, 0}), 2, {0, 1, 0}, true);
}

TEST_CASE("a rim's gap is smooth as its cap passes through flat") {
  const Solid floor{ShapeKind::plane};
  const std::uint32_t rim = features_of(floor, cylinder(0.1, 0.2, {0, 0, 0.2}, {0, 0.1 - quarter, 0})).at(0);
  for (const double tilt : {0.0, 1e-7, 1e-5, 1e-3, 0.009, 0.011}) {
    const Solid can = cylinder(0.1, 0.2, {0, 0, 0.2}, {0, tilt - quarter, 0});
    const Proximity<Jet> near = proximity(moving(floor, {}, {}), moving(can, {}, {0.3, 1, 0}), false, rim);
    const double lift = value(near.gap) - separation(floor, can, false);
    CHECK(lift > -1e-15);
    CHECK(lift < (tilt > 0.01 ? 1e-15 : 2e-6));
    CHECK(std::abs(near.gap.v[0] - cross({0.3, 1, 0}, value(near.point) - can.position).z) < 1e-12);
  }
}

TEST_CASE("a hull rests on the corners of the common polygon") {
  const ConvexMesh cube = prism(4, std::sqrt(2.0), 1), drum = prism(64, 0.5, 0.25);
  for (const Solid& below : {box({1, 1, 1}), placed(cube, {})}) {
    check_rests(below, placed(cube, {0, 0, 2}), 4);
    check_rests(below, placed(cube, {1e-9, -1e-9, 2}, {0, 0, 1e-9}), 4);
    check_rests(below, placed(cube, {0, 0, 2}, {0, 0, 1e-5}), 4);
    check_rests(below, placed(cube, {0, 0, 2}, {0, 0, 0.3}), 8);
    check_rests(below, placed(cube, {0.5, 0, 2}), 4);
    check_rests(below, placed(cube, {0.5, 0.3, 2}), 4);
    check_rests(below, placed(drum, {1, 0, 1.25}), 8);
  }
  check_rests(Solid{ShapeKind::plane}, placed(drum, {0, 0, 0.25}), 8);
  // However slightly it tips, its lowest corner is offered.
  const Solid floor{ShapeKind::plane}, tipped = placed(drum, {0, 0, 0.25}, {1e-7, 2e-7, 0});
  double least = 1.0;
  for (const std::uint32_t id : features_of(floor, tipped))
    least = std::min(least, proximity(floor, tipped, false, id).gap);
  CHECK(least < separation(floor, tipped, false) + 1e-8 * 0.25);
}

TEST_CASE("a hull or a cylinder does not trip on the side of a level tile") {
  const ConvexMesh cube = prism(4, std::sqrt(0.5), 0.5);
  for (const double x : {-1.51, -1.5}) {
    CHECK(features_of(box({1, 1, 1}), placed(cube, {x, 0, 1.5 - 1e-10}), 0.05).empty());
    const Solid can = cylinder(0.5, 0.5, {x, 0.1, 1.5 - 1e-10}, upright);
    for (const std::uint32_t id : features_of(box({1, 1, 1}), can, 0.05))
      CHECK(proximity(box({1, 1, 1}), can, false, id).normal.z > 0.99);
  }
  check_rests(box({1, 1, 1}), placed(cube, {-1.49, 0, 1.5}), 4);
}

}  // namespace saltus::test
