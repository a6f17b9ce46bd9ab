// Events against closed forms.
#include <fmt/format.h>

#include <cmath>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

TEST_CASE("the derivative of three bounces is the same for any number of steps") {
  // Dropped from h: after n bounces it left at t_n with the speed e^n v, where v = sqrt(2 g h).
  const auto height = [](double h) {
    const double v = std::sqrt(2 * 9.8 * h);
    const double t = 2.0 - v / 9.8 * (1 + 2 * 0.8 + 2 * 0.64);
    return 0.512 * v * t - 4.9 * t * t;
  };
  for (const int steps : {1, 2, 7, 1000}) {
    const Result result = gradient(Scene::parse(fmt::format(R"(
      world = {{ gravity = [0, -9.8], duration = 2.0, steps = {} }}
      contact.restitution = 0.8
      body.ball = {{ shape = "sphere", radius = 0.1, position = [0, 1.1] }}
      plane.ground.normal = [0, 1]
      loss.y = {{ type = "linear", of = "ball.position.y", value = 1 }})",
                                                            steps)),
                                   {"ball.position.y"});
    CAPTURE(steps);
    REQUIRE(result.impacts.size() == 3);
    CHECK(result.loss == Approx(0.1 + height(1.0)).epsilon(1e-10));
    CHECK(result.gradient.at("ball.position.y")[0] ==
          Approx((height(1 + 1e-5) - height(1 - 1e-5)) / 2e-5).epsilon(1e-7));
  }
}

TEST_CASE("two impacts at one instant that do not affect each other each get their own time") {
  const Result result = gradient(Scene::parse(R"(
    world = { duration = 1, steps = 10 }
    contact.restitution = 0.5
    body.ball = { shape = "sphere", radius = 0.1, position = [0.55, 1.0], velocity = [-1, -2] }
    plane.ground.normal = [0, 1]
    plane.wall.normal = [1, 0]
    loss.sum = { type = "linear", of = "ball.position", value = [1, 3] })"),
                                 {"ball.position"});
  CHECK(relative_error(result.gradient.at("ball.position"), {-0.5, -1.5}) < 1e-8);
  CHECK(result.warnings.empty());
}

TEST_CASE("a kink and a graze are reported") {
  const std::string scene = R"(
    world = { duration = 1, steps = 10 }
    contact.restitution = 0.5
    body.a = { shape = "sphere", radius = 0.1, position = [0, 0], velocity = [1, 0] }
    loss.x = { type = "linear", of = "a.position", value = [1, 1] }
  )";
  CHECK(any_contains(gradient(Scene::parse(scene + R"(
    body.b = { shape = "sphere", radius = 0.1, position = [0.55, 0.12] }
    body.c = { shape = "sphere", radius = 0.1, position = [0.55, -0.12] })"),
                              {"a.position"})
                         .warnings,
                     "coincides"));
  CHECK(any_contains(
      gradient(Scene::parse(scene + "body.b = { shape = 'sphere', radius = 0.1, position = [0.55, 0.19999999] }"),
               {"a.position"})
          .warnings,
      "grazing"));
}

TEST_CASE("the time at which a ball runs off a table reaches the gradient") {
  // It leaves the edge at t = 0.503 / v and falls freely: y = -g (T - t)^2 / 2.
  const Result result = gradient(Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 0.6, steps = 60 }
    body.table = { shape = "box", size = [2, 0.2], position = [-1, -0.1], fixed = true }
    body.ball = { shape = "sphere", radius = 0.05, position = [-0.503, 0.05], velocity = [2, 0] }
    loss.y = { type = "linear", of = "ball.position.y", value = 1 })"),
                                 {"ball.position.x", "ball.velocity.x"});
  const double falling = 0.6 - 0.503 / 2;
  CHECK(result.loss == Approx(0.05 - 4.9 * falling * falling).epsilon(1e-6));
  CHECK(result.gradient.at("ball.position.x")[0] == Approx(-9.8 * falling / 2).epsilon(1e-5));
  CHECK(result.gradient.at("ball.velocity.x")[0] == Approx(-9.8 * falling * 0.503 / 4).epsilon(1e-5));
}

TEST_CASE("a reversal of slip is exact at any step") {
  // Up a slope against g sin + mu g cos, then back down with their difference.
  const double up = 4.9 + 0.2 * 8.5;
  const double down = 4.9 - 0.2 * 8.5;
  for (const int steps : {3, 33, 330}) {
    const Result result = gradient(Scene::parse(fmt::format(R"(
      world = {{ gravity = [-4.9, -8.5], duration = 1, steps = {} }}
      contact.friction = 0.2
      body.box = {{ shape = "box", size = [0.4, 0.1], position = [0, 0.05], velocity = [2, 0] }}
      plane.ground.normal = [0, 1]
      loss.x = {{ type = "linear", of = "box.position.x", value = 1 }})",
                                                            steps)),
                                   {"box.velocity.x"});
    CAPTURE(steps);
    CHECK(result.gradient.at("box.velocity.x")[0] == Approx(2 / up + down * (1 - 2 / up) / up).epsilon(1e-5));
  }
}

TEST_CASE("a ball that slides over a dome keeps its energy, and leaves at two thirds of the height") {
  const Result result = simulate(Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 1.5, steps = 1500 }
    body.dome = { shape = "sphere", radius = 0.9, fixed = true }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [0.1, 0] })"),
                                 {.rows = 1501});
  const double energy = 9.8 + 0.005;
  CHECK(result.final.at("world.energy")[0] == Approx(energy).epsilon(1e-5));
  const Array& force = result.trajectory.values.at("ball.contact_force");
  std::size_t row = 1;
  while (force[2 * row + 1] > 0.0) ++row;
  CHECK(result.trajectory.values.at("ball.position")[2 * row + 1] == Approx(2.0 / 3 * energy / 9.8).epsilon(3e-3));
}

TEST_CASE("a fast ball does not pass through a thin wall") {
  const Result result = simulate(Scene::parse(R"(
    world = { duration = 0.02, steps = 1 }
    contact.restitution = 1
    body.wall = { shape = "box", size = [0.002, 1, 1], position = [1.3, 0, 0], fixed = true }
    body.shot = { shape = "sphere", radius = 0.004, velocity = [300, 0, 0] })"));
  CHECK(result.final.at("shot.position")[0] == Approx(2 * 1.295 - 6.0).epsilon(1e-9));
}

TEST_CASE("a struck ball that outruns the guess of its reach still hits the next") {
  const Result result = simulate(Scene::parse(R"(
    world = { duration = 1, steps = 1 }
    contact.restitution = 1
    body.a = { shape = "sphere", radius = 0.1, mass = 1e9, velocity = [1, 0] }
    body.b = { shape = "sphere", radius = 0.1, position = [0.21, 0] }
    body.c = { shape = "sphere", radius = 0.1, position = [2.2, 0] })"));
  CHECK(result.final.at("c.velocity")[0] == Approx(2.0).epsilon(1e-6));
}

TEST_CASE("a jam ends, with a warning") {
  const Result result = simulate(Scene::parse(R"(
    world = { duration = 1, steps = 50 }
    contact.restitution = 1
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0.1], velocity = [0, 1] }
    plane.ground.normal = [0, 1]
    plane.roof = { normal = [0, -1], point = [0, 0.2000001] })"));
  CHECK(any_contains(result.warnings, "max_events"));
  CHECK(result.final.at("ball.position")[1] == Approx(0.1).epsilon(1e-5));
}

TEST_CASE("a mean over time of a velocity has the derivative of the impact's time") {
  // The squared speed is 1 until t = 0.503, then 0.25.
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 10 }
    contact.restitution = 0.5
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0.603], velocity = [0, -1] }
    plane.ground.normal = [0, 1]
    loss.speed = { type = "target", of = "ball.velocity", value = [0, 0], time = "all" })");
  for (const Mode mode : {Mode::forward, Mode::reverse}) {
    const Result result = gradient(scene, {"ball.position.y"}, {.mode = mode});
    CHECK(result.loss == Approx(0.503 + 0.25 * 0.497).epsilon(1e-10));
    CHECK(result.gradient.at("ball.position.y")[0] == Approx(0.75).epsilon(1e-8));
  }
}

TEST_CASE("a ball that starts rolling keeps 5/7 of a push") {
  const Result result = gradient(Scene::parse(R"(
    world = { gravity = [3, -10], duration = 1, steps = 10 }
    contact.friction = 0.5
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0.1], velocity = [1, 0], angular_velocity = -10 }
    plane.ground.normal = [0, 1]
    loss.x = { type = "linear", of = "ball.position.x", value = 1 })"),
                                 {"ball.velocity.x"});
  CHECK(result.gradient.at("ball.velocity.x")[0] == Approx(5.0 / 7).epsilon(1e-7));
}

TEST_CASE("a ball that swings round its centre of mass within one step hits the floor") {
  const Result result = simulate(Scene::parse(R"(
    world = { duration = 1, steps = 1 }
    contact.restitution = 1
    body.ball = { shape = "sphere", radius = 0.1, center_of_mass = [0, -0.08], position = [0, 0.15], angular_velocity = 6.283 }
    plane.ground.normal = [0, 1])"));
  CHECK(result.impacts.size() == 1);
}

TEST_CASE("a box that pivots on an edge lands on its face in one impact, at any step") {
  const auto tumble = [](int steps) {
    Scene scene = Scene::parse(R"(
      world = { gravity = [0, 0, -9.8], duration = 0.5, steps = 1 }
      contact = { restitution = 0, friction = 0.6 }
      plane.ground.normal = [0, 0, 1]
      [body.box]
      shape = "box"
      size = [0.3, 0.25, 0.2]
      position = [0, 0, 0.35]
      orientation = [1, 0.327, -0.025, 0.041]
      velocity = [1.8319, 0.1617, -0.5259]
      angular_velocity = [-2.466, 1.737, 0.328])");
    return simulate(scene.configure("world.steps", std::to_string(steps)));
  };
  const Result fine = tumble(2000);
  for (const int steps : {250, 251, 253, 300}) {
    CAPTURE(steps);
    const Result coarse = tumble(steps);
    CHECK(coarse.impacts.size() == fine.impacts.size());
    CHECK(relative_error(coarse.final.at("box.position"), fine.final.at("box.position")) < 1e-3);
  }
}

TEST_CASE("an impact passed on through a touch warns, and so does a flat landing if a variable can tilt it") {
  const Scene cradle = Scene::parse(R"(
    world = { duration = 0.6, steps = 30 }
    contact.restitution = 0.9
    body.a = { shape = "sphere", radius = 0.1, velocity = [1, 0] }
    body.b = { shape = "sphere", radius = 0.1, position = [0.5, 0] }
    body.c = { shape = "sphere", radius = 0.1, position = [0.7, 0] }
    loss.l = { type = "linear", of = "c.position", value = [1, 0] })");
  CHECK(any_contains(gradient(cradle, {"c.position"}).warnings, "coincides"));
  CHECK(gradient(Scene(cradle).set("c.position.x", 0.71), {"c.position"}).warnings.empty());

  const Scene drop = Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 0.6, steps = 30 }
    contact.restitution = 0.9
    body.box = { shape = "box", size = [0.2, 0.2], position = [0, 1] }
    plane.ground.normal = [0, 1]
    loss.l = { type = "linear", of = "box.position", value = [0, 1] })");
  CHECK(gradient(drop, {"box.position"}).warnings.empty());
  CHECK(any_contains(gradient(drop, {"box.orientation"}).warnings, "exactly flat"));
  CHECK(gradient(drop, {"box.size", "box.mass"}).warnings.empty());

  // No name tells that a spring's stiffness tilts the box, though its two springs balance.
  const Scene hung = Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 0.6, steps = 300 }
    contact.restitution = 0.9
    body.box = { shape = "box", size = [0.2, 0.2], position = [0, 1], points = { left = [-0.1, 0], right = [0.1, 0] } }
    model.ties = { type = "spring", position = [[-0.1, 2], [0.1, 2]], pinned = [0, 1], stiffness = [0.1, 0.1], springs = [[0, "box.left"], [1, "box.right"]] }
    plane.ground.normal = [0, 1]
    loss.l = { type = "linear", of = "box.position", value = [0, 1] })");
  CHECK(any_contains(gradient(hung, {"ties.stiffness"}).warnings, "exactly flat"));
}
