// A program as written against release 0.1. It opens a scene, a recording and weights that the release saved.
#include <cmath>
#include <iostream>
#include <saltus/audit.hpp>
#include <saltus/compare.hpp>
#include <saltus/fit.hpp>
#include <saltus/learn.hpp>
#include <saltus/optimize.hpp>
#include <saltus/plugins.hpp>
#include <saltus/recording.hpp>
#include <saltus/simulate.hpp>

namespace {

int failures = 0;

void expect(const char* what, double got, double wanted, double tolerance) {
  if (std::abs(got - wanted) <= tolerance) return;
  std::cerr << what << " is " << got << ", not " << wanted << '\n';
  ++failures;
}

/// A free ball: after t = 0.5 s it is at velocity * t.
void differentiate() {
  saltus::Scene scene = saltus::Scene::parse("world = { duration = 0.5, steps = 10, gravity = [0, 0] }");
  scene.configure("body.ball", "{ shape = 'sphere', radius = 0.1 }")
      .configure("loss.far", "{ type = 'linear', of = 'ball.position', value = [1, 0] }");
  expect("the gradient",
         saltus::gradient(scene, {"ball.velocity"}, {.mode = saltus::Mode::reverse}).gradient.at("ball.velocity")[0],
         0.5, 1e-12);
  const saltus::Trajectory by_position{{0.25}, {{"ball.position", {0.0, 1.0}}}};
  expect("the pull-back", saltus::pull_back(scene, by_position, {"ball.velocity"}).gradient.at("ball.velocity")[1],
         0.25, 1e-12);
  expect("a step's slope", saltus::linearize_step(scene, {"ball.force"}).by_control[0], 0.5 * 0.05 * 0.05, 1e-12);
  expect("the first model's error", saltus::compare(scene, {"ball.velocity"}).models.at(0).audit.paths.at(0).error, 0,
         1e-6);

  long done = 0;
  const saltus::Monitor monitor{.progress = [&](const saltus::Progress& now) { done = now.done; }};
  const saltus::Collection data = saltus::collect(scene, {.count = 3, .monitor = monitor});
  expect("the rollouts followed", static_cast<double>(done), 3, 0);
  expect("their error", saltus::evaluate(scene, data.recordings).error.at("ball.position"), 0, 1e-12);
  expect("any plugins", saltus::list_plugins().plugins.empty() ? 0 : 1, 1, 0);
}

}  // namespace
int main(int count, char** arguments) try {
  if (count != 2) return 2;
  differentiate();
  const saltus::Scene solved = saltus::Scene::load("throw.toml", {.plugin_paths = {arguments[1]}});
  expect("the saved scene's loss", saltus::simulate(solved).loss, 0.0, 1e-12);
  expect("the loss after optimising", saltus::optimize(saltus::Scene(solved).set("ball.velocity", {3, -3})).result.loss,
         0.0, 1e-12);
  expect("a right audit",
         saltus::audit(saltus::Scene(solved).set("ball.mass", 2.0), {"ball.velocity"}).all_right() ? 1 : 0, 1, 0);

  saltus::Scene guess = solved;
  guess.configure("miss.weight", "0").set("contact.restitution", 0.6);
  const saltus::Fit found =
      saltus::fit(guess, saltus::read_recordings(guess, {"throw.csv"}), {.variables = {"contact.restitution"}});
  expect("the fitted restitution", found.variables.at("contact.restitution")[0], 0.8, 1e-6);

  // The network has learned the gravity of 2 m/s^2 that its scene lacks.
  expect("the learned fall", saltus::simulate(saltus::Scene::load("learned.toml")).final.at("ball.velocity")[1], -1.0,
         0.02);

  saltus::Scene soft = solved;
  soft.configure("contact.type", "soft_floor").configure("world.steps", "20000").configure("ball.torque", "0");
  const saltus::Trajectory path = saltus::simulate(soft, {.rows = 2, .paths = {"world.energy"}}).trajectory;
  expect("the energy after a bounce on the plugin", path.values.at("world.energy")[1],
         path.values.at("world.energy")[0], 1e-2);
  return failures == 0 ? 0 : 1;
} catch (const saltus::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
