// A program as written against release 0.1. It opens a scene, a recording and weights that the release saved.
#include <cmath>
#include <iostream>
#include <saltus/audit.hpp>
#include <saltus/fit.hpp>
#include <saltus/optimize.hpp>
#include <saltus/recording.hpp>
#include <saltus/simulate.hpp>

namespace {

int failures = 0;

void expect(const char* what, double got, double wanted, double tolerance) {
  if (std::abs(got - wanted) <= tolerance) return;
  std::cerr << what << " is " << got << ", not " << wanted << '\n';
  ++failures;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return 2;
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
