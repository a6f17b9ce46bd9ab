// The kit's own scenes, and the laws of mechanics that it holds a plugin to.
#include <fmt/format.h>

#include <Eigen/Geometry>
#include <cmath>

#include "conformance_checks.hpp"

namespace saltus::conformance {
namespace {

constexpr double gravity = 9.8;

/// Steps are 0.1 ms, which resolves a stiff force law.
Scene scene_of(double duration, double g, std::string_view tables, const Bench& bench) {
  Scene scene = Scene::parse(fmt::format("world = {{ duration = {}, steps = {}, gravity = [0, 0, {}] }}\n{}", duration,
                                         std::lround(duration * 1e4), -g, tables),
                             bench.load);
  if (tables.find("plane.ground") != std::string_view::npos) scene.set("ground.point", {0.0, 0.0, -bench.standoff});
  return scene;
}

/// A ball of 1 kg strikes a cube of 2 kg off its centre.
Scene collision(const Bench& bench) {
  return scene_of(0.15, 0, R"(
    contact = { restitution = 0.7, friction = 0.3 }
    body.ball = { shape = "sphere", radius = 0.1, position = [-0.33173, 0.05, 0.03], velocity = [2, 0.4, -0.3] }
    body.cube = { shape = "box", size = [0.4, 0.4, 0.4], mass = 2, orientation = [1, 0.02, 0.03, -0.01] })",
                  bench)
      .set("ball.position", {-0.33173 - bench.standoff, 0.05, 0.03});
}

/// A ball that slips askew to the axes all through its bounce.
Scene bounce(const Bench& bench) {
  return scene_of(0.12, gravity, R"(
    contact = { restitution = 0.6, friction = 0.15 }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0, 0.13173], velocity = [3, 2, -1.5] }
    plane.ground = { normal = [0, 0, 1] })",
                  bench);
}

/// A box that lies on the ground.
Scene lying(double duration, const Bench& bench) {
  return scene_of(duration, gravity, R"(
    contact = { restitution = 0.2, friction = 0.3 }
    body.box = { shape = "box", size = [0.4, 0.3, 0.1], position = [0, 0, 0.05] }
    plane.ground = { normal = [0, 0, 1] })",
                  bench);
}

Scene sliding(double duration, const Bench& bench) {
  return lying(duration, bench).set("box.velocity", {1.5, 1.0, 0.0});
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

Eigen::Vector3d vector_of(const Array& v) { return {v[0], v[1], v[2]}; }
Array array_of(const Eigen::Vector3d& v) { return {v.x(), v.y(), v.z()}; }

/// How far the velocities and spins after the collision differ, when the first's are turned, over the ball's speed.
double difference(const Scene& first, const Scene& second, const Eigen::Quaterniond& turn) {
  const Values a = simulate(first).final, b = simulate(second).final;
  double worst = 0;
  for (const char* path : {"ball.velocity", "ball.angular_velocity", "cube.velocity", "cube.angular_velocity"})
    worst = std::max(worst, (turn * vector_of(a.at(path)) - vector_of(b.at(path))).norm());
  return worst / length(first.get("ball.velocity"));
}

Scene turned(const Scene& scene, const Eigen::Quaterniond& turn) {
  Scene moved = scene;
  for (const std::string body : {"ball", "cube"}) {
    const Array was = scene.get(body + ".orientation");
    const Eigen::Quaterniond is = turn * Eigen::Quaterniond(was[0], was[1], was[2], was[3]);
    moved.set(body + ".orientation", {is.w(), is.x(), is.y(), is.z()});
    moved.set(body + ".position", array_of(turn * vector_of(scene.get(body + ".position")) + Eigen::Vector3d(1, 2, 3)));
    moved.set(body + ".velocity", array_of(turn * vector_of(scene.get(body + ".velocity"))));
  }
  return moved;
}

/// Of a unit such as "N s/m" or "1/Pa".
int power_of_mass(const std::string& unit) {
  int power = 0;
  for (const char* name : {"N", "kg", "Pa", "J"}) {
    const std::size_t at = unit.find(name);
    if (at != std::string::npos) power += at < unit.find('/') ? 1 : -1;
  }
  return power;
}

}  // namespace

Bench::Bench(LoadOptions options) : load(std::move(options)) {
  const auto is_pushed = [&] {
    const Scene scene = scene_of(1e-3, 0, R"(
      body.ball = { shape = "sphere", radius = 0.1, position = [0, 0, 0.1] }
      plane.ground = { normal = [0, 0, 1] })",
                                 *this);
    try {
      return length(simulate(scene).final.at("ball.velocity")) > 1e-9;
    } catch (const JobError&) {
      return true;
    }
  };
  while (standoff < 0.1 && is_pushed()) standoff = std::max(1.25 * standoff, 1e-4);
}

std::vector<Scene> derivative_scenes(const Bench& bench) {
  std::vector<Scene> scenes{collision(bench), bounce(bench), sliding(0.02, bench)};
  for (Scene& scene : scenes) scene.configure("world.steps", std::to_string(scene.steps() / 2));
  return scenes;
}

std::vector<std::string> tied_paths() {
  return {"box.position",       "box.orientation", "box.angular_velocity", "box.size",
          "box.center_of_mass", "ground.point",    "ground.normal"};
}

std::vector<Scene> energy_scenes(const Bench& bench) {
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
                             bench);
  return {collision(bench), collision(bench).set("contact.restitution", 1.0).set("contact.friction", 0.0),
          bounce(bench), sliding(0.05, bench), rod};
}

Scene audit_scene(const Bench& bench) {
  Scene scene = bounce(bench);
  scene.configure("world.steps", "600");
  return scene.configure("loss.place", R"({ type = "linear", of = "ball.position", value = [1, 0, 1] })");
}

Finding check_momentum(const Bench& bench) {
  const Scene scene = collision(bench);
  const Values final = simulate(scene).final;
  if (length(final.at("cube.velocity")) == 0.0) return {false, "a ball passes through a cube and does not move it"};
  Array gained = scene.get("ball.velocity");
  const double initial = length(gained);
  for (std::size_t i = 0; i < 3; ++i) gained[i] -= final.at("ball.velocity")[i] + 2.0 * final.at("cube.velocity")[i];
  const double share = length(gained) / initial;
  return {share <= 1e-9, fmt::format("a collision changes it by {:.1e} of itself", share)};
}

Finding check_rebound(const Bench& bench) {
  Scene scene = bounce(bench);
  scene.set("world.gravity", {0.0, 0.0, 0.0}).set("contact.friction", 0.0);
  const double asked = scene.get("contact.restitution")[0];
  const double found = -simulate(scene).final.at("ball.velocity")[2] / scene.get("ball.velocity")[2];
  const bool passed = found <= asked + 0.01;
  return {passed, fmt::format("a restitution of {:.2f} gives {:.3f}{}", asked, found,
                              passed ? "" : ": the law adds energy, which only the SDK's limit holds back")};
}

Finding check_rest(const Bench& bench) {
  const Scene scene = lying(0.3, bench);
  const Values final = simulate(scene).final;
  Array moved = final.at("box.position");
  moved[2] -= scene.get("box.position")[2];
  const double speed = length(final.at("box.velocity"));
  // It may fall through the standoff, and swing on.
  return {length(moved) <= 0.005 + 2.0 * bench.standoff && speed <= 0.05 + std::sqrt(2.0 * gravity * bench.standoff),
          fmt::format("in 0.3 s a lying box moves {:.1e} m, and ends at {:.1e} m/s", length(moved), speed)};
}

Finding check_friction(const Bench& bench) {
  const double in_bounce = share_of_cone(bounce(bench), "ball");
  const double in_slide = share_of_cone(sliding(0.2, bench), "box");
  return {std::min(in_bounce, in_slide) >= 0.0,
          fmt::format("against the slip it takes {:.3f} of Coulomb's cone in a bounce, and {:.3f} in a slide",
                      in_bounce, in_slide)};
}

Finding check_pulling(const Bench& bench, bool declared) {
  Scene scene = bounce(bench);
  scene.set("world.gravity", {0.0, 0.0, 0.0});
  const Array rising =
      simulate(scene, {.rows = 1201, .paths = {"ball.velocity.z"}}).trajectory.values.at("ball.velocity.z");
  double lost = 0;
  for (std::size_t row = 1; row < rising.size(); ++row) lost += std::max(rising[row - 1] - rising[row], 0.0);
  if (lost <= -1e-6 * rising[0]) return {true, "it only pushes"};
  return {declared, fmt::format("it pulls a rebounding ball back by {:.2g} m/s{}", lost,
                                declared ? ", as its pulls() says" : "; clamp the force at zero, or override pulls()")};
}

Finding check_frame(const Bench& bench) {
  double share = 0;
  for (const double friction : {0.3, 0.03}) {  // It sticks, and it slips.
    const Scene scene = collision(bench).set("contact.friction", friction);
    for (const Eigen::Quaterniond& turn :
         {Eigen::Quaterniond(0.6, -0.3, 0.5, 0.4), Eigen::Quaterniond(0.1, 0.9, 0.2, -0.1)})
      share = std::max(share, difference(scene, turned(scene, turn.normalized()), turn.normalized()));
  }
  return {share <= 1e-5, fmt::format("turning and moving a collision changes it by {:.1e}{}", share,
                                     share <= 1e-5 ? "" : "; a contact's y and z have no meaning of their own")};
}

Finding check_scale(const Bench& bench) {
  constexpr double factor = 1024;
  const Scene scene = collision(bench);
  Scene scaled = scene;
  scaled.set("ball.mass", factor).set("cube.mass", 2.0 * factor);
  for (const Quantity& quantity : scene.quantities()) {
    if (!quantity.path.starts_with("contact.")) continue;
    Array numbers = scene.get(quantity.path);
    for (double& number : numbers.data) number *= std::pow(factor, power_of_mass(quantity.unit));
    if (numbers != scene.get(quantity.path)) scaled.set(quantity.path, numbers);
  }
  const double share = difference(scene, scaled, Eigen::Quaterniond::Identity());
  return {share <= 1e-5, fmt::format("another unit of mass changes a collision by {:.1e}{}", share,
                                     share <= 1e-5 ? "" : "; make each constant with a unit a setting that states it")};
}

Finding check_convergence(const Bench& bench) {
  // A symmetric top, whose axis circles its angular momentum (3 pi, 0, 4 pi) once in 0.4 s.
  Scene scene = scene_of(0.4, gravity, R"(
    [body.top]
    shape = "sphere"
    radius = 1
    inertia = [1, 1, 2]
    angular_velocity = [9.42477796076938, 0, 6.283185307179586])",
                         bench);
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
