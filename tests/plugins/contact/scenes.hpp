// Small scenes with closed forms, under any contact model.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus::test {

inline constexpr double g = 9.8;
inline const std::vector<std::string> all_models{"toi", "lcp", "convex", "impulse", "pbd", "compliant"};

inline Scene under(const std::string& model, double duration, long steps, const std::string& tables) {
  return Scene::parse(tables, {.overrides = {"contact.type=" + model, fmt::format("world.duration={}", duration),
                                             fmt::format("world.steps={}", steps)}});
}

/// With no gravity, a ball falls at 2 m/s onto the ground, which it meets after 0.10065 s.
inline const std::string falling_ball = R"(
  contact.restitution = 1
  body.ball = { shape = "sphere", radius = 0.1, position = [0, 0.3013], velocity = [1, -2] }
  plane.ground.normal = [0, 1]
  loss.height = { type = "linear", of = "ball.position", value = [0, 1] })";

inline const std::string lying_box = R"(
  world.gravity = [0, 0, -9.8]
  contact.friction = 0.5
  body.box = { shape = "box", size = [0.4, 0.4, 0.1], position = [0, 0, 0.05] }
  plane.ground.normal = [0, 0, 1]
  loss.far = { type = "linear", of = "box.position", value = [1, 1, 0] })";

inline double distance(const Array& a, const Array& b) {
  double square = 0;
  for (std::size_t i = 0; i < a.size(); ++i) square += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(square);
}

}  // namespace saltus::test
