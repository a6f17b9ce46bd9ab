// What docs/contact.md promises of each model, against closed forms.
#include <numbers>

#include "scenes.hpp"

namespace saltus::test {
namespace {

TEST_CASE("every model rebounds with the restitution, on one point or on four") {
  for (const std::string& model : all_models) {
    for (const double restitution : {0.3, 0.8, 1.0}) {
      CAPTURE(model);
      CAPTURE(restitution);
      Scene ball = under(model, 0.2, 4000, falling_ball).set("contact.restitution", restitution);
      CHECK(std::abs(simulate(ball).final.at("ball.velocity")[1] / 2 - restitution) < 0.005);

      Scene box = under(model, 0.05, 1000, lying_box).set("contact.restitution", restitution);
      box.set("world.gravity", {0, 0, 0}).set("box.position", {0, 0, 0.0613}).set("box.velocity", {0, 0, -1});
      CHECK(std::abs(simulate(box).final.at("box.velocity")[2] - restitution) < 0.01);
    }
  }
}

TEST_CASE("the step-boundary models give the published wrong derivatives, and warn") {
  for (const auto& row : {std::pair{"lcp", 1.0}, {"convex", 1.0}, {"impulse", 1.0}, {"pbd", 0.0}}) {
    const char* model = row.first;
    const double derivative = row.second;
    CAPTURE(model);
    const Result result = gradient(under(model, 0.2, 200, falling_ball), {"ball.position"});
    CHECK(result.gradient.at("ball.position")[1] == doctest::Approx(derivative).epsilon(1e-9));
    CHECK(any_contains(result.warnings, "toi"));
  }
}

TEST_CASE("an undamped compliant bounce has the gradient of half a sine wave, to first order") {
  const Scene scene = under("compliant", 0.2, 8000, falling_ball);
  const Result result = gradient(scene, {"ball.position", "ball.mass", "contact.compliant.stiffness"});
  const double lost = 2 * std::numbers::pi * std::sqrt(1 / 1e4);  // The height not gained while in contact.
  CHECK(result.gradient.at("ball.position")[1] == doctest::Approx(-1).epsilon(0.01));
  CHECK(relative_error(result.gradient.at("ball.mass"), -lost / 2) < 0.01);
  CHECK(relative_error(result.gradient.at("contact.compliant.stiffness"), lost / 2e4) < 0.01);
  REQUIRE(result.warnings.size() == 1);
  CHECK(contains(result.warnings[0], "first order"));
  CHECK(any_contains(gradient(Scene(scene).set("contact.restitution", 0.5), {"ball.mass"}).warnings, "damping"));
}

TEST_CASE("a given damping replaces the restitution, and a long step is reported") {
  Scene scene = under("compliant", 0.2, 4000, falling_ball);
  scene.configure("contact.compliant.damping", "200");  // Critical.
  CHECK(std::abs(simulate(scene).final.at("ball.velocity")[1] / 2 - std::exp(-2.0)) < 0.005);
  CHECK(any_contains(simulate(under("compliant", 0.2, 10, falling_ball)).warnings, "raise world.steps"));
}

TEST_CASE("a sliding box stops where Coulomb says") {
  for (const std::string& model : all_models) {
    CAPTURE(model);
    const Scene scene = under(model, 0.4, 2000, lying_box).set("box.velocity", {0.8, 0.6, 0});
    const double reach = 1 / (2 * 0.5 * g);
    CHECK(distance(simulate(scene).final.at("box.position"), {0.8 * reach, 0.6 * reach, 0.05}) < 0.02 * reach);
  }
}

TEST_CASE("a box holds on a slope") {
  for (const auto& row :
       {std::pair{"lcp", 1e-9}, {"convex", 1e-9}, {"impulse", 1e-4}, {"pbd", 1e-4}, {"compliant", 0.03}}) {
    const char* model = row.first;
    const double creep = row.second;
    CAPTURE(model);
    const Scene scene = under(model, 1.0, 1000, lying_box).set("world.gravity", {2.7, 2.0, -9.2});
    CHECK(distance(simulate(scene).final.at("box.position"), {0, 0, 0.05}) < creep);
  }
}

const std::string stack = R"(
  world.gravity = [0, 0, -9.8]
  contact = { friction = 0.5, restitution = 0.3 }
  body.low = { shape = "box", size = [0.5, 0.5, 0.2], position = [0, 0, 0.1] }
  body.middle = { shape = "box", size = [0.4, 0.4, 0.2], position = [0.02, 0, 0.3] }
  body.top = { shape = "box", size = [0.3, 0.3, 0.2], position = [0, 0.03, 0.5] }
  plane.ground.normal = [0, 0, 1])";

TEST_CASE("a stack stands: exactly under a heavy top with a converged solver, and roughly without") {
  struct Promise {
    const char* model;
    double mass, motion;
  };
  for (const Promise& promise :
       {Promise{"lcp", 100, 1e-7}, {"convex", 100, 1e-7}, {"impulse", 1, 2e-3}, {"pbd", 1, 2e-3}}) {
    CAPTURE(std::string(promise.model));
    const Result result = simulate(under(promise.model, 1.0, 240, stack).set("top.mass", promise.mass));
    CHECK(distance(result.final.at("top.position"), {0, 0.03, 0.5}) < promise.motion);
    CHECK(result.warnings.empty());
  }
}

TEST_CASE("the derivative by friction is right at zero friction") {
  for (const char* model : {"toi", "lcp", "impulse", "pbd", "compliant"}) {
    CAPTURE(model);
    Scene scene = under(model, 0.5, 500, lying_box);
    scene.set("box.velocity", {1, 0, 0}).set("contact.friction", 0.0);
    CHECK(relative_error(gradient(scene, {"contact.friction"}).gradient.at("contact.friction"), -g * 0.25 / 2) < 0.01);
  }
}

TEST_CASE("every model carries a triangle of springs") {
  for (const std::string& model : all_models) {
    CAPTURE(model);
    const Result result = simulate(under(model, 1.5, 3000, R"(
      world.gravity = [0, -9.8]
      contact.friction = 0.5
      plane.ground.normal = [0, 1]
      [model.frame]
      type = "spring"
      position = [[0, 0.1], [0.4, 0.13], [0.2, 0.4]]
      springs = [[0, 1], [1, 2], [0, 2]]
      mass = 0.2
      stiffness = 2000
      damping = 10
      radius = 0.05)"));
    const Array& position = result.final.at("frame.position");
    CHECK(std::abs(position[1] - 0.05) < 1e-3);
    CHECK(std::abs(position[3] - 0.05) < 1e-3);
    CHECK(distance(result.final.at("frame.velocity"), Array::filled({3, 2}, 0)) < 0.02);
  }
}

TEST_CASE("every model stops a joint at its limit, and by dry friction") {
  const Scratch folder;
  const auto urdf = folder.write("rotor.urdf", R"(<robot name="rotor"><link name="base"/>
    <link name="disc"><inertial><mass value="1"/>
      <inertia ixx="0.5" iyy="0.5" izz="0.5" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <joint name="axle" type="revolute"><parent link="base"/><child link="disc"/><axis xyz="0 0 1"/>
      <limit lower="-1" upper="1" effort="10" velocity="10"/></joint></robot>)");
  for (const std::string& model : all_models) {
    CAPTURE(model);
    Scene scene =
        under(model, 1.0, 4000,
              fmt::format("contact.restitution = 0.5\nmodel.rotor = {{ type = 'arm', urdf = '{}' }}", urdf.string()));
    scene.set("rotor.velocity", {2.0});
    CHECK(std::abs(simulate(scene).final.at("rotor.velocity")[0] + 1.0) < 0.02);

    // A friction of 2 N m against a torque of 0.5 slows it by 3 rad/s^2, and then holds it.
    scene.configure("rotor.joint_friction", "2").configure("rotor.torque", "[0.5]");
    const Values final = simulate(scene).final;
    CHECK(std::abs(final.at("rotor.position")[0] - 2.0 / 3) < 1e-3);
    CHECK(std::abs(final.at("rotor.velocity")[0]) < 1e-6);
  }
}

}  // namespace
}  // namespace saltus::test
