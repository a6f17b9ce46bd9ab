// The kit's own scenes, and the laws of mechanics that it holds a plugin to.
#include <fmt/format.h>

#include <cmath>

#include "conformance_checks.hpp"

namespace saltus::conformance {
namespace {

constexpr double gravity = 9.8;

/// Steps are 0.1 ms, which resolves a stiff force law.
Scene scene_of(double duration, double g, std::string_view tables, const LoadOptions& load) {
  return Scene::parse(fmt::format("world = {{ duration = {}, steps = {}, gravity = [0, 0, {}] }}\n{}", duration,
                                  std::lround(duration * 1e4), -g, tables),
                      load);
}

/// A ball of 1 kg strikes a cube of 2 kg off its centre.
Scene collision(const LoadOptions& load) {
  return scene_of(0.15, 0, R"(
    contact = { restitution = 0.7, friction = 0.3 }
    body.ball = { shape = "sphere", radius = 0.1, position = [-0.33173, 0.05, 0.03], velocity = [2, 0.4, -0.3] }
    body.cube = { shape = "box", size = [0.4, 0.4, 0.4], mass = 2, orientation = [1, 0.02, 0.03, -0.01] })",
                  load);
}

/// A ball that slips askew to the axes all through its bounce.
Scene bounce(const LoadOptions& load) {
  return scene_of(0.12, gravity, R"(
    contact = { restitution = 0.6, friction = 0.15 }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0, 0.13173], velocity = [3, 2, -1.5] }
    plane.ground = { normal = [0, 0, 1] })",
                  load);
}

/// A box that lies on the ground.
Scene lying(double duration, const LoadOptions& load) {
  return scene_of(duration, gravity, R"(
    contact = { restitution = 0.2, friction = 0.3 }
    body.box = { shape = "box", size = [0.4, 0.3, 0.1], position = [0, 0, 0.05] }
    plane.floor = { normal = [0, 0, 1] })",
                  load);
}

Scene sliding(double duration, const LoadOptions& load) {
  return lying(duration, load).set("box.velocity", {1.5, 1.0, 0.0});
}

double length(const Array& v) { return std::hypot(v[0], v[1], v[2]); }

/// The friction's impulse over the cone's radius, from the change in the body's velocity. Negative if it pushes.
double share_of_cone(const Scene& scene, const std::string& body) {
  const Array before = scene.get(body + ".velocity");
  const Array after = simulate(scene).final.at(body + ".velocity");
  const double x = before[0] - after[0];
  const double y = before[1] - after[1];
  const double normal = after[2] - before[2] + gravity * scene.duration();
  if (std::hypot(x, y) < 1e-9) return 0.0;
  return std::copysign(std::hypot(x, y), x * before[0] + y * before[1]) /
         (scene.get("contact.friction")[0] * std::max(normal, 1e-9));
}

}  // namespace

std::vector<Scene> derivative_scenes(const LoadOptions& load) {
  std::vector<Scene> scenes{collision(load), bounce(load), sliding(0.02, load)};
  for (Scene& scene : scenes) scene.configure("world.steps", std::to_string(scene.steps() / 2));
  return scenes;
}

std::vector<std::string> tied_paths() {
  return {"box.position",       "box.orientation", "box.angular_velocity", "box.size",
          "box.center_of_mass", "floor.point",     "floor.normal"};
}

std::vector<Scene> energy_scenes(const LoadOptions& load) {
  // Newton's restitution with friction gains energy on this rod.
  const Scene rod = scene_of(0.08, 0, R"(
    contact = { restitution = 1, friction = 0.8 }
    plane.ground = { normal = [0, 0, 1] }
    [body.rod]
    shape = "capsule"
    radius = 0.05
    length = 0.6
    inertia = 0.03
    position = [0, 0, 0.30173]
    velocity = [1, 0, -2]
    orientation = [0.9, 0, -0.435, 0])",
                             load);
  return {collision(load), collision(load).set("contact.restitution", 1.0).set("contact.friction", 0.0), bounce(load),
          sliding(0.05, load), rod};
}

Scene audit_scene(const LoadOptions& load) {
  Scene scene = bounce(load);
  scene.set("contact.friction", 0.0).configure("world.steps", "600");
  return scene.configure("loss.height", R"({ type = "linear", of = "ball.position", value = [0, 0, 1] })");
}

Finding check_momentum(const LoadOptions& load) {
  const Scene scene = collision(load);
  const Values final = simulate(scene).final;
  if (length(final.at("cube.velocity")) == 0.0) return {false, "a ball passes through a cube and does not move it"};
  Array gained = scene.get("ball.velocity");
  const double initial = length(gained);
  for (std::size_t i = 0; i < 3; ++i) gained[i] -= final.at("ball.velocity")[i] + 2.0 * final.at("cube.velocity")[i];
  const double share = length(gained) / initial;
  return {share <= 1e-9, fmt::format("a collision changes it by {:.1e} of itself", share)};
}

Finding check_rebound(const LoadOptions& load) {
  Scene scene = bounce(load);
  scene.set("world.gravity", {0.0, 0.0, 0.0}).set("contact.friction", 0.0);
  const double asked = scene.get("contact.restitution")[0];
  const double found = -simulate(scene).final.at("ball.velocity")[2] / scene.get("ball.velocity")[2];
  const bool passed = found <= asked + 0.01;
  return {passed, fmt::format("a restitution of {:.2f} gives {:.3f}{}", asked, found,
                              passed ? "" : ": the law adds energy, which only the SDK's limit holds back")};
}

Finding check_rest(const LoadOptions& load) {
  const Scene scene = lying(0.3, load);
  const Values final = simulate(scene).final;
  Array moved = final.at("box.position");
  moved[2] -= scene.get("box.position")[2];
  const double speed = length(final.at("box.velocity"));
  return {length(moved) <= 0.005 && speed <= 0.05,
          fmt::format("in 0.3 s a lying box moves {:.1e} m, and ends at {:.1e} m/s", length(moved), speed)};
}

Finding check_friction(const LoadOptions& load) {
  const double in_bounce = share_of_cone(bounce(load), "ball");
  const double in_slide = share_of_cone(sliding(0.2, load), "box");
  return {std::min(in_bounce, in_slide) >= 0.0 && std::max(in_bounce, in_slide) <= 1.01,
          fmt::format("it takes {:.3f} of the cone in a bounce, and {:.3f} in a slide", in_bounce, in_slide)};
}

Finding check_convergence(const LoadOptions& load) {
  // A symmetric top, whose axis circles its angular momentum (3 pi, 0, 4 pi) once in 0.4 s.
  Scene scene = scene_of(0.4, gravity, R"(
    [body.top]
    shape = "sphere"
    radius = 1
    inertia = [1, 1, 2]
    angular_velocity = [9.42477796076938, 0, 6.283185307179586])",
                         load);
  const auto error = [&](const char* steps) {
    const Values final = simulate(scene.configure("world.steps", steps)).final;
    const Array& turn = final.at("top.orientation");
    return std::hypot(turn[1], turn[2], final.at("top.position")[2] + 0.5 * gravity * 0.4 * 0.4);
  };
  const double coarse = error("200");
  const double fine = error("800");
  const double order = std::log(coarse / fine) / std::log(4.0);
  return {fine < 1e-10 || order > 0.8,
          fmt::format("a thrown top ends {:.1e} from the closed form, with order {:.1f}", fine, order)};
}

}  // namespace saltus::conformance
