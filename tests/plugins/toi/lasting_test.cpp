// Lasting contact against closed forms, and the order at which its gradients converge.
#include <fmt/format.h>

#include <cmath>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

namespace {

/// The root mean square error of a case's gradient over several step counts near `steps`, since the error depends on
/// where in a step each event falls.
double gradient_error(const Scene& scene, const std::string& wrt, const Array& exact, int steps) {
  double sum = 0;
  for (const int count : {steps, steps * 26 / 25, steps * 27 / 25, steps * 28 / 25}) {
    const Result result = gradient(Scene(scene).configure("world.steps", std::to_string(count)), {wrt});
    sum += std::pow(relative_error(result.gradient.at(wrt), exact), 2);
  }
  return std::sqrt(sum / 4);
}

}  // namespace

TEST_CASE("the gradient converges at the integrator's order") {
  struct Case {
    std::string name, wrt, duration;
    int steps;
  };
  // The rod is stopped on one end: once it lies flat, momentum fixes its loss and any step is exact.
  for (const Case& one : {Case{"box_1", "box.velocity", "0.8", 200}, Case{"rod_2", "rod.velocity", "0.2", 25},
                          Case{"hopper_1", "robot.velocity", "0.6", 600}}) {
    CAPTURE(one.name);
    Scene scene = Scene::load(source_file("tests/cases/lasting/" + one.name + ".toml"));
    scene.configure("world.duration", one.duration);
    const Scene finest =
        Scene(scene).configure("integrator.type", "rk4").configure("world.steps", std::to_string(20 * one.steps));
    const Array exact = gradient(finest, {one.wrt}).gradient.at(one.wrt);
    const auto gain_by_quartering = [&] {
      return gradient_error(scene, one.wrt, exact, one.steps) / gradient_error(scene, one.wrt, exact, 4 * one.steps);
    };
    CHECK(gain_by_quartering() > 10);
    scene.configure("integrator.type", "rk4");
    CHECK(gain_by_quartering() > 100);
  }
}

TEST_CASE("slips that reverse at one instant each have their own time") {
  // Up against g sin + mu g cos, then back down with their difference.
  const double up = 4.9 + 0.2 * 8.5, down = 4.9 - 0.2 * 8.5;
  const Result result = gradient(Scene::parse(R"(
    world = { gravity = [-4.9, -8.5], duration = 1, steps = 20 }
    contact.friction = 0.2
    model.beads = { type = "spring", radius = 0.01, position = [[0, 0.01], [1, 0.01], [2, 0.01]], velocity = [2, 0] }
    plane.ground.normal = [0, 1]
    loss.x = { type = "linear", of = "beads.position", value = [[1, 0], [2, 0], [3, 0]] })"),
                                 {"beads.velocity"});
  const double each = 2 / up + down * (1 - 2 / up) / up;
  for (std::size_t bead = 0; bead < 3; ++bead)
    CHECK(result.gradient.at("beads.velocity")[2 * bead] == Approx((1.0 + bead) * each).epsilon(1e-9));
}

TEST_CASE("each particle of a sheet that lands flat has its own time of impact") {
  const Result result = gradient(Scene::parse(R"(
    world = { gravity = [0, 0, -9.8], duration = 0.15, steps = 30 }
    contact.restitution = 0.8
    plane.floor.normal = [0, 0, 1]
    model.sheet = { type = "spring", grid = { count = [8, 8], size = 1, origin = [0, 0, 0.054] }, stiffness = 0, radius = 0.004 }
    loss.height = { type = "linear", of = "sheet.center_of_mass", value = [0, 0, 64] })"),
                                 {"sheet.position"});
  // z = e v t - g t^2 / 2 after the bounce, where v = sqrt(2 g h) and t = T - v / g.
  const double v = std::sqrt(2 * 9.8 * 0.05), t = 0.15 - v / 9.8;
  const double by_height = (0.8 * t - (0.8 * v - 9.8 * t) / 9.8) * 9.8 / v;
  for (std::size_t particle = 0; particle < 64; ++particle)
    CHECK(result.gradient.at("sheet.position")[3 * particle + 2] == Approx(by_height).epsilon(1e-9));
  CHECK(result.approximate_steps == 0);
}

TEST_CASE("a tall stack at rest stands exactly, and uses up no budget") {
  std::string toml = R"(
    world = { gravity = [0.05, 0, -9.8], duration = 0.05, steps = 10 }
    contact = { friction = 0.5, toi.max_events = 20 }
    plane.ground.normal = [0, 0, 1]
  )";
  for (int i = 0; i < 40; ++i)
    toml += fmt::format("body.b{} = {{ shape = 'box', size = [1, 1, 0.125], position = [0, 0, {}] }}\n", i,
                        0.0625 + 0.125 * i);
  const Result result = simulate(Scene::parse(toml), {.rows = 2, .paths = {"ground.contact_force"}});
  CHECK(result.approximate_steps == 0);
  CHECK(relative_error(result.final.at("b39.position"), {0, 0, 4.9375}) < 1e-12);
  CHECK(result.trajectory.values.at("ground.contact_force")[5] == Approx(-40 * 9.8).epsilon(1e-9));
}

TEST_CASE("a tonne rests on a gram") {
  const Result result = simulate(Scene::parse(R"(
    world = { gravity = [1, 0, -9.8], duration = 1, steps = 100 }
    contact.friction = 0.5
    body.shim = { shape = "box", size = [1, 1, 0.01], mass = 1e-3, position = [0, 0, 0.005] }
    body.crate = { shape = "box", size = [0.5, 0.5, 0.5], mass = 1e3, position = [0, 0, 0.26] }
    plane.ground.normal = [0, 0, 1])"));
  CHECK(relative_error(result.final.at("crate.position"), {0, 0, 0.26}) < 1e-7);
  CHECK(result.approximate_steps == 0);
}

TEST_CASE("the default integrator splits a step in which a body turns by radians") {
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 10 }
    body.rod = { shape = "capsule", radius = 0.05, length = 0.4, angular_velocity = [20, 10, 0] })");
  const Array energy = simulate(scene, {.rows = 2, .paths = {"world.energy"}}).trajectory.values.at("world.energy");
  CHECK(energy[1] == Approx(energy[0]).epsilon(0.01));
}

TEST_CASE("a gradient through chaos is called useless") {
  const Scene scene = Scene::parse(R"(
    world = { duration = 12, steps = 120 }
    contact.restitution = 1
    body.post = { shape = "sphere", radius = 0.25, fixed = true }
    body.ball = { shape = "sphere", radius = 0.05, position = [0.4, 0.1], velocity = [-1.1, 1.7] }
    plane.west = { normal = [1, 0], point = [-0.5, 0] }
    plane.east = { normal = [-1, 0], point = [0.5, 0] }
    plane.south = { normal = [0, 1], point = [0, -0.5] }
    plane.north = { normal = [0, -1], point = [0, 0.5] }
    loss.miss = { type = "target", of = "ball.position", value = [1, 1] })");
  CHECK(any_contains(gradient(scene, {"ball.velocity"}).warnings, "chaotic"));
  CHECK(gradient(Scene(scene).configure("world.duration", "1"), {"ball.velocity"}).warnings.empty());
}
