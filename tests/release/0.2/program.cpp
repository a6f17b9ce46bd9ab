// A program as written against release 0.2. It opens scenes, a recording and weights that the release saved.
#include <cmath>
#include <iostream>
#include <saltus/fit.hpp>
#include <saltus/randomize.hpp>
#include <saltus/recording.hpp>
#include <saltus/simulate.hpp>
#include <saltus/simulator.hpp>

namespace {

int failures = 0;

void expect(const char* what, double got, double wanted, double tolerance) {
  if (std::abs(got - wanted) <= tolerance) return;
  std::cerr << what << " is " << got << ", not " << wanted << '\n';
  ++failures;
}

void open_robot() {
  const saltus::Scene jump = saltus::Scene::load("jump/scene.toml");
  expect("the saved jump's loss", saltus::simulate(jump).loss, 0, 1e-6);
  const auto recordings = saltus::read_recordings(jump, {"jump/trajectory.csv"});
  expect("the recording's warnings", static_cast<double>(recordings.at(0).warnings.size()), 0, 0);
  expect("its error", saltus::evaluate(jump, recordings).error.at("leg.position"), 0, 0.02);
}

/// Friction slows the puck by 1 m/s^2, so from 1.5 m/s it slides 1 m in 1 s.
void open_puck() {
  const saltus::Scene puck = saltus::Scene::load("puck/scene.toml");
  const saltus::RandomizedResult draws = saltus::simulate_randomized(puck, 0);
  expect("the draws", static_cast<double>(draws.spread.count), 2, 0);
  expect("the constraint's violation", draws.result.violation.at("arrive"), 0, 1e-5);
  expect("the pair's modulus", puck.get("soft.modulus")[0], 1e5, 0);
  expect("the pinned body's height", draws.result.final.at("bob.position")[2], 1, 1e-6);
}

void step_with_plugin(const char* plugins) {
  const char* drop = R"(
    world = { gravity = [0, -10], duration = 0.4, steps = 800 }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0.2] }
    plane.floor = { normal = [0, 1] }
    pair.pad = { between = ["ball", "floor"], law = "two_stage" })";
  const saltus::Scene scene = saltus::Scene::parse(drop, {.plugin_paths = {plugins}});
  const saltus::Array energy =
      saltus::simulate(scene, {.rows = 2, .paths = {"world.energy"}}).trajectory.values.at("world.energy");
  expect("the energy after a bounce on the plugin", energy[1], energy[0], 2e-3);

  const saltus::Simulator simulator(scene, {.controls = {"ball.force"}, .substeps = 200});
  const std::vector<double> push{2.0, 0.0};
  const saltus::LinearizedStep step = simulator.linearize(simulator.initial_state(), push);
  expect("x after a push of 0.1 s", step.next[0], 0.01, 1e-12);
  expect("its derivative by the push", step.by_control[0], 0.005, 1e-12);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  open_robot();
  open_puck();
  step_with_plugin(arguments[1]);
  // The network has learned the gravity of 2 m/s^2 that its scene lacks.
  const saltus::Scene learned = saltus::Scene::load("learned/scene.toml");
  expect("the learned fall", saltus::simulate(learned).final.at("ball.velocity")[1], -1.0, 0.02);
  return failures == 0 ? 0 : 1;
} catch (const saltus::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
