// The example plugins, against closed forms.
#include <cmath>
#include <saltus/sdk/conformance.hpp>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

Scene example(const std::string& name) {
  return Scene::load(source_file("examples/" + name + "/scene.toml"),
                     {.plugin_paths = {build_file("examples/" + name)}});
}

TEST_CASE("the example plugins conform") {
  for (const std::string name : {"hunt_crossley", "bristle", "poisson"}) {
    for (const auto& check :
         check_plugin("contact", name, {{.plugin_paths = {build_file("examples/" + name)}}}).checks) {
      CHECK_MESSAGE(check.passed, name, ", ", check.setting, ", ", check.name, ": ", check.finding);
    }
  }
}

TEST_CASE("Hunt and Crossley's rebound is that of the closed form, and so is its derivative") {
  Scene scene = example("hunt_crossley");
  scene.set("world.gravity", {0, 0}).set("ball.velocity", {0, -1}).set("contact.friction", 0.0);
  scene.set("ball.position", {0, 0.15}).configure("world.duration", "0.1");
  const Result result = gradient(scene, {"ball.position"});
  // For any stiffness, x - ln(1 + x) with x = loss * depth_rate is the same on the way in and out.
  const auto invariant = [](double depth_rate) { return 0.4 * depth_rate - std::log(1 + 0.4 * depth_rate); };
  const double rebound = result.final.at("ball.velocity")[1];
  CHECK(relative_error(invariant(-rebound), invariant(1)) < 0.01);
  CHECK(relative_error(result.gradient.at("ball.position")[1], -rebound) < 0.02);
}

TEST_CASE("a bristle stops a box where Coulomb says, and does not creep") {
  Scene scene = example("bristle");
  const double deceleration = 0.5 * 9.4 - 2.9;
  const Result result = gradient(scene, {"box.velocity"});
  CHECK(relative_error(result.loss, 1.5 * 1.5 / (2 * deceleration)) < 0.01);
  CHECK(relative_error(result.gradient.at("box.velocity")[0], 1.5 / deceleration) < 0.02);
  CHECK(std::abs(result.final.at("box.velocity")[0]) < 1e-6);
}

TEST_CASE("Poisson's law gives a rod (1 + e) times the normal impulse of a plastic impact") {
  const auto impulse = [](double restitution) {
    return simulate(example("poisson").set("contact.restitution", restitution)).impacts.at(0).impulse;
  };
  CHECK(relative_error(impulse(0.7), 1.7 * impulse(0.0)) < 1e-9);
}

}  // namespace
}  // namespace saltus::test
