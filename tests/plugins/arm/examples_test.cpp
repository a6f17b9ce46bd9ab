// The arm's examples: each saved solution is replayed in the scene that users run.
#include <cmath>
#include <saltus/sdk/conformance.hpp>

#include "robots.hpp"

namespace saltus::test {
namespace {

Scene solved(const std::string& example) {
  Scene scene = Scene::load(source_file("examples/" + example + "/scene.toml"));
  const Scene saved = Scene::load(source_file("examples/" + example + "/solved.toml"));
  scene.set("arm.torque", saved.get("arm.torque"));
  CHECK(simulate(scene).loss == simulate(saved).loss);
  return scene;
}

}  // namespace

TEST_CASE("the arm bats the ball into the target") {
  const Scene scene = solved("arm_bat");
  const Result result = simulate(scene);
  CHECK(result.impacts.size() == 1);
  CHECK(relative_error(result.final.at("ball.position"), scene.get("miss.value")) < 1e-3);
}

TEST_CASE("the arm pushes the box to the goal, in lasting contact") {
  const Scene scene = solved("arm_push");
  const Result result = simulate(scene, {.rows = 33, .paths = {"arm.contact_force"}});
  CHECK(relative_error(result.final.at("box.position"), scene.get("goal.value")) < 1e-3);
  CHECK(relative_error(result.final.at("box.velocity"), {0, 0, 0}) < 1e-3);
  const Array& force = result.trajectory.values.at("arm.contact_force");
  for (std::size_t row = 10; row < 23; ++row) CHECK(force[3 * row] < -1.0);  // From 0.5 s to 1.1 s.
}

TEST_CASE("the arm pushes the box to a pose, and the robust push does so at any friction") {
  const auto miss = [](const Scene& scene) {
    const Values final = simulate(scene).final;
    const Array &at = final.at("box.position"), wanted = scene.get("place.value");
    const Array &turn = final.at("box.orientation"), wanted_turn = scene.get("turn.value");
    return std::pair(std::hypot(at[0] - wanted[0], at[1] - wanted[1]),
                     2 * std::abs(std::atan2(turn[3], turn[0]) - std::atan2(wanted_turn[3], wanted_turn[0])));
  };
  Scene scene = Scene::load(source_file("examples/box_pose/scene.toml"));
  CHECK(miss(scene).first > 0.1);
  scene.set("servo.target", Scene::load(source_file("examples/box_pose/solved.toml")).get("servo.target"));
  CHECK(miss(scene).first < 0.005);
  CHECK(miss(scene).second < 0.0349);
  scene.set("servo.target", Scene::load(source_file("examples/box_pose/robust.toml")).get("servo.target"));
  for (const double friction : {0.3, 0.4, 0.5, 0.6}) CHECK(miss(scene.set("contact.friction", friction)).first < 0.02);
}

TEST_CASE("an arm, a spring and a ball move alike under every contact model and integrator") {
  Scene scene = Scene::load(source_file("examples/every_pair/scene.toml"));
  const double height = simulate(scene).loss;
  for (const char* contact : {"toi", "lcp", "convex", "impulse", "pbd", "compliant"}) {
    for (const char* integrator : {"verlet", "euler", "symplectic_euler", "rk4"}) {
      scene.configure("contact.type", contact).configure("integrator.type", integrator);
      CHECK_MESSAGE(std::abs(simulate(scene).loss - height) < 0.02, contact, " with ", integrator);
    }
  }
}

TEST_CASE("the arm and the servo pass the conformance kit") {
  const Scratch folder;
  Scene::load(source_file("examples/every_pair/scene.toml"), {{"world.steps=300"}}).save(folder.path() / "scene.toml");
  for (const char* model : {"arm", "pd"}) {
    for (const ConformanceCheck& check : check_plugin("model", model, {.scene = folder.path() / "scene.toml"}).checks) {
      CHECK_MESSAGE(check.passed, check.name, ": ", check.finding);
    }
  }
}

}  // namespace saltus::test
