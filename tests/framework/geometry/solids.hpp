// Shapes for the tests of the narrow phase: given ones, and random ones that touch.
#pragma once

#include <doctest/doctest.h>

#include <numbers>
#include <random>

#include "geometry/narrow_phase.hpp"
#include "mesh/convex_mesh.hpp"

namespace saltus::test {

using Point = Vec3<double>;
using Solid = Shape<double>;

inline Mat3<double> turned(const Point& turn) { return Quaternion<double>::from_rotation_vector(turn).matrix(); }
inline Solid box(const Point& half, const Point& at = {}, const Point& turn = {}) {
  return {ShapeKind::box, 0.0, half, at, turned(turn)};
}
inline Solid capsule(double radius, double half, const Point& at = {}, const Point& turn = {}) {
  return {ShapeKind::capsule, radius, {half, 0, 0}, at, turned(turn)};
}
inline Solid cylinder(double radius, double half, const Point& at = {}, const Point& turn = {}) {
  return {ShapeKind::cylinder, radius, {half, 0, 0}, at, turned(turn)};
}
inline Solid sphere(double radius, const Point& at) { return {ShapeKind::sphere, radius, {}, at}; }

inline std::vector<std::uint32_t> features_of(const Solid& a, const Solid& b, double margin = 1e-6,
                                              bool planar = false) {
  std::vector<std::uint32_t> features;
  find_features(a, b, planar, margin, features);
  return features;
}

/// Checks that `b` rests on `a` at `count` different places, all with the normal `up`.
inline void check_rests(const Solid& a, const Solid& b, std::size_t count, const Point& up = {0, 0, 1},
                        bool planar = false) {
  const auto features = features_of(a, b, 1e-6, planar);
  CHECK(features.size() == count);
  std::vector<Point> places;
  for (const std::uint32_t id : features) {
    const Proximity<double> near = proximity(a, b, planar, id);
    CHECK(std::abs(near.gap) < 1e-12);
    CHECK(norm(near.normal - up) < 1e-9);
    CHECK(near.extent > 0.0);
    for (const Point& place : places) CHECK(norm(place - near.point) > 1e-3);
    places.push_back(near.point);
  }
}

class Draw {
 public:
  explicit Draw(bool planar) : planar_(planar) {}

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  Point vector(double size) {
    return {between(-size, size), between(-size, size), planar_ ? 0.0 : between(-size, size)};
  }
  Point spin(double size) { return planar_ ? Point{0, 0, between(-size, size)} : vector(size); }

  /// Half of them are aligned with the axes, or nearly so.
  Solid shape(ShapeKind kind) {
    const Point turn = spin(std::array{3.0, 3.0, 3.0, 0.0, 1e-5, 0.02}[engine_() % 6]);
    const double radius = engine_() % 4 == 0 ? 1e-4 : between(0.05, 0.3);
    if (kind == ShapeKind::sphere) return sphere(radius, {});
    if (kind == ShapeKind::cylinder) return cylinder(between(0.05, 0.4), between(0.02, 0.6), {}, turn);
    if (kind == ShapeKind::capsule) return capsule(radius, between(0.05, 0.6), {}, turn);
    Solid solid = box({between(0.05, 0.6), between(0.05, 0.6), planar_ ? 0.0 : between(0.02, 0.6)}, {}, turn);
    solid.kind = kind;
    if (kind == ShapeKind::hull) solid.hull = hulls_.emplace_back(random_hull()).get();
    return solid;
  }

 private:
  /// A few points in a cube, many on a ball, or a prism.
  std::shared_ptr<const Hull> random_hull() {
    const std::size_t style = engine_() % 3, count = style == 1 ? 150 : 4 + engine_() % 12;
    Mesh cloud;
    for (std::size_t i = 0; i < count; ++i) {
      const Point point{between(-1, 1), between(-1, 1), between(-1, 1)};
      const double angle = 2.0 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(count);
      if (style < 2) cloud.vertices.push_back(style == 0 ? point : point / norm(point));
      if (style == 2)
        cloud.vertices.insert(cloud.vertices.end(), {{cos(angle), sin(angle), -1}, {cos(angle), sin(angle), 1}});
    }
    return convex_mesh(cloud, "cloud", planar_).hull;
  }

  bool planar_;
  std::vector<std::shared_ptr<const Hull>> hulls_;
  std::mt19937_64 engine_{7};
};

inline Point scaled(const Point& v, const Point& by) { return {v.x * by.x, v.y * by.y, v.z * by.z}; }
/// A point inside a shape.
inline Point middle_of(const Solid& shape) {
  return shape.position + (shape.hull == nullptr ? Point{} : shape.rotation * scaled(shape.hull->middle(), shape.half));
}

/// Calls check(a, b, planar, draw) on pairs of these kinds, brought together until they touch.
template <class Check>
void for_touching_pairs(const std::vector<ShapeKind>& firsts, const std::vector<ShapeKind>& seconds, std::size_t count,
                        Check&& check) {
  for (const bool planar : {false, true}) {
    Draw draw(planar);
    for (std::size_t trial = 0; trial < firsts.size() * seconds.size() * count; ++trial) {
      CAPTURE(planar);
      CAPTURE(trial);
      Solid a = draw.shape(firsts[trial % firsts.size()]);
      Solid b = draw.shape(seconds[trial / firsts.size() % seconds.size()]);
      CAPTURE(a.kind);
      CAPTURE(b.kind);
      if (a.kind == ShapeKind::plane && planar) a.rotation.z = a.rotation.y;
      Point line = draw.vector(1.0);
      if (a.kind == ShapeKind::plane) line = a.rotation.z;
      const Point start = middle_of(a) - middle_of(b);
      double inside = 0.0, outside = 3.0;
      for (int halving = 0; halving < 50; ++halving) {
        const double middle = 0.5 * (inside + outside);
        b.position = start + (middle / norm(line)) * line;
        (separation(a, b, planar) > 0.0 ? outside : inside) = middle;
      }
      check(a, b, planar, draw);
    }
  }
}

/// The shape at time zero of a motion, with time as the Jets' first variable.
inline Shape<Jet> moving(const Solid& shape, const Point& velocity, const Point& spin) {
  const Jet time(0.0, 0);
  const Mat3<Jet> turn = Quaternion<Jet>::from_rotation_vector(time * Vec3<Jet>::constant(spin)).matrix();
  return {shape.kind,
          Jet(shape.radius),
          Vec3<Jet>::constant(shape.half),
          Vec3<Jet>::constant(shape.position) + time * Vec3<Jet>::constant(velocity),
          turn * Mat3<Jet>::constant(shape.rotation),
          shape.hull};
}
inline Solid moved(Solid shape, const Point& velocity, const Point& spin, double time) {
  shape.position += time * velocity;
  shape.rotation = turned(time * spin) * shape.rotation;
  return shape;
}
inline Point rate(const Vec3<Jet>& v) { return {v.x.v[0], v.y.v[0], v.z.v[0]}; }

}  // namespace saltus::test
