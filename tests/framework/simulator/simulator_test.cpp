// The Simulator's vectors, against closed forms and finite differences.
#include <numeric>
#include <saltus/simulator.hpp>
#include <saltus/threads.hpp>

#include "random_scene.hpp"

namespace saltus::test {
namespace {

using doctest::Approx;
using Flat = std::vector<double>;

Scene ball() {
  return Scene::parse(R"(
    world = { gravity = [0, -10], duration = 1, steps = 100 }
    contact.restitution = 0.5
    body.ball = { shape = "sphere", radius = 0.1, mass = 2, position = [0, 1], velocity = [1, 0] }
    plane.ground.normal = [0, 1])");
}

TEST_CASE("a step under a held force, with a mass given for the call") {
  const Simulator simulator(ball(), {.controls = {"ball.force"}, .parameters = {"ball.mass"}, .substeps = 10});
  const Flat x = simulator.initial_state();
  REQUIRE(x == Flat{0, 1, 0, 1, 0, 0});
  CHECK(simulator.layout().step_length == Approx(0.1));
  const Flat u{4, 0};
  CHECK(relative_error(simulator.step(x, u).next, {0.11, 0.95, 0, 1.2, -1, 0}) < 1e-14);
  const LinearizedStep light = simulator.linearize(x, u, Flat{1});
  CHECK(light.next[3] == Approx(1.4));
  CHECK(light.by_state[0 * 6 + 3] == Approx(0.1));
  CHECK(light.by_control[3 * 2 + 0] == Approx(0.1));
  CHECK(light.by_parameter[3] == Approx(-0.4));
  CHECK(simulator.linearize(x, u).by_parameter[3] == Approx(-0.1));
}

TEST_CASE("outputs are read at the state, and a contact force over the step from it") {
  const Simulator simulator(ball(), {.controls = {"ball.force.y"}, .outputs = {"world.energy", "ball.contact_force"}});
  const Flat resting{0, 0.1, 0, 3, 0, 0};
  CHECK(relative_error(simulator.observe(resting, Flat{5}).outputs, {11, 0, 15}) < 1e-9);
  const LinearizedStep step = simulator.linearize(resting, Flat{5});
  CHECK(step.outputs_by_state[3] == Approx(6));
  CHECK(step.outputs_by_control[2] == Approx(-1));
}

TEST_CASE("a signal that is no control follows the count of steps, and its period outlasts the scene") {
  Scene scene = ball().configure("ball.force", "{ value = [[2, 20], [-2, 20]], period = 0.2 }");
  const Simulator simulator(scene, {.substeps = 10});
  Flat x = simulator.initial_state();
  for (int k = 1; k <= 25; ++k) {
    x = simulator.step(x, {}).next;
    CHECK(x[3] == Approx(k % 2 == 1 ? 1.1 : 1.0));
  }
  CHECK(x.back() == 250);
  CHECK(simulator.layout().tangent_size == 6);
  const Simulator lifted(scene, {.controls = {"ball.force.y"}, .substeps = 15});
  const Flat after = lifted.step(lifted.initial_state(), Flat{24}).next;
  CHECK(relative_error({after[3], after[4]}, {1.05, 0.3}) < 1e-12);
  CHECK(Simulator(scene, {.controls = {"ball.force"}}).layout().state_size == 6);
}

TEST_CASE(
    "the Jacobians are finite differences on the tangent space, and the tangent step agrees with the transposed") {
  const RandomScene random({.seed = 2});
  const Simulator simulator(random.scene, {.controls = {"a.torque"}, .parameters = {"a.mass"}, .substeps = 20});
  const Flat x = simulator.initial_state();
  const Flat u{0.1, 0.2, -0.1};
  const LinearizedStep step = simulator.linearize(x, u);
  const std::size_t size = simulator.layout().tangent_size;
  Array differences = Array::filled({size, size}, 0.0);
  for (std::size_t column = 0; column < size; ++column) {
    for (const double h : {1e-6, -1e-6}) {
      Flat dx(size);
      dx[column] = h;
      const Flat moved = simulator.difference(simulator.step(simulator.displace(x, dx), u).next, step.next);
      for (std::size_t row = 0; row < size; ++row) differences[row * size + column] += 0.5 * moved[row] / h;
    }
  }
  CHECK(relative_error(step.by_state, differences) < 1e-8);

  Flat far(size, 1.5);
  CHECK(relative_error(simulator.difference(simulator.displace(x, far), x), far) < 1e-12);

  const auto dot = [](const Flat& a, const Flat& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  const InputVectors along{step.next, {1, 2, 3}, {4}};
  const InputVectors back = simulator.step_transposed(x, u, {}, x).gradient;
  CHECK(dot(x, simulator.step_tangent(x, u, {}, along).next_tangent) ==
        Approx(dot(back.state, along.state) + dot(back.control, along.control) + 4 * back.parameter[0]).epsilon(1e-12));
}

#ifdef SALTUS_HAS_EXAMPLES
TEST_CASE("a law's memory is part of the state") {
  Scene scene = Scene::load(source_file("examples/bristle/scene.toml"),
                            {.overrides = {"world.duration=0.1", "world.steps=500", "box.velocity=[0.05, 0]"},
                             .plugin_paths = {build_file("examples/bristle")}});
  const Result run = gradient(scene, {"box.velocity"});
  const Simulator simulator(scene, {.substeps = 50});
  std::vector<Flat> states{simulator.initial_state()};
  for (int k = 0; k < 10; ++k) states.push_back(simulator.step(states.back(), {}).next);
  CHECK(states.back()[0] == Approx(run.loss).epsilon(1e-12));
  Flat by_state(simulator.layout().state_size);
  Flat by_tangent(simulator.layout().tangent_size);
  by_state[0] = by_tangent[0] = 1;
  for (int k = 9; k >= 0; --k) {
    by_state = simulator.step_transposed(states[k], {}, {}, by_state).gradient.state;
    const Array a = simulator.linearize(states[k], {}).by_state;
    const Flat after = std::exchange(by_tangent, Flat(by_tangent.size()));
    for (std::size_t i = 0; i < a.size(); ++i) by_tangent[i % after.size()] += after[i / after.size()] * a[i];
  }
  CHECK(relative_error({by_state[3], by_state[4]}, run.gradient.at("box.velocity")) < 1e-8);
  CHECK(relative_error({by_tangent[3], by_tangent[4]}, run.gradient.at("box.velocity")) < 1e-8);

  const Simulator cramped(scene, {.substeps = 50, .contact_slots = 0});
  CHECK(contains(error_of([&] { cramped.step(cramped.initial_state(), {}); }), "raise contact_slots"));
}
#endif

TEST_CASE("threads share a simulator") {
  const Simulator simulator(ball(), {.parameters = {"contact.restitution"}, .substeps = 60});
  const auto rebound = [&](std::size_t i) {
    return simulator.linearize(simulator.initial_state(), {}, Flat{0.5 + 0.005 * static_cast<double>(i)}).by_parameter;
  };
  std::vector<Array> together(64);
  parallel_for(together.size(), [&](std::size_t i) { together[i] = rebound(i); });
  for (std::size_t i = 0; i < together.size(); ++i) CHECK(together[i] == rebound(i));
  CHECK(together[0][4] == Approx(std::sqrt(18.0)));
}

TEST_CASE("a wrong vector or path is named, and spoils no later call") {
  const Simulator simulator(ball(), {.controls = {"ball.force"}, .parameters = {"ball.mass"}});
  const Flat x = simulator.initial_state();
  const Flat u{0, 0};
  const Flat next = simulator.step(x, u).next;
  CHECK(contains(error_of([&] { simulator.step(u, u); }), "the state must be 6 numbers, not 2"));
  CHECK(contains(error_of([&] { simulator.step(Flat{0, 1, 0, NAN, 0, 0}, u); }), "of ball.velocity"));
  CHECK(contains(error_of([&] { simulator.step(x, u, Flat{-1}); }), "ball.mass"));
  CHECK_THROWS_AS(simulator.step(x, Flat{1e308, 0}, Flat{1e-9}), JobError);
  CHECK(simulator.step(x, u).next == next);
  CHECK(contains(error_of([] { Simulator(ball(), {.controls = {"ball.forse"}}); }), "ball.force"));
  CHECK(contains(error_of([] { Simulator(ball(), {.parameters = {"ball.velocity"}}); }), "part of the state"));
  CHECK(contains(error_of([] { Simulator(ball(), {.controls = {"ball.force", "ball.force.x"}}); }), "same numbers"));
  CHECK(contains(error_of([] { Simulator(ball(), {.substeps = 0}); }), "substeps"));
}

}  // namespace
}  // namespace saltus::test
