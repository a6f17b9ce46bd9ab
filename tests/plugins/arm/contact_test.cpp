// Limits, dry friction and collisions of links, against closed forms.
#include <cmath>

#include "robots.hpp"

namespace saltus::test {
namespace {

const std::vector<std::string> contact_models{"toi", "lcp", "convex", "impulse", "pbd", "compliant"};

const std::string final_angle = R"(
[loss.angle]
type = "linear"
of = "arm.position"
value = [1]
)";

}  // namespace

TEST_CASE("a joint rebounds from either limit under every contact model") {
  const ArmScene file(bar_urdf, "[world]\nduration = 1\nsteps = 4001\n[contact]\nrestitution = 0.5" + final_angle);
  for (const std::string& model : contact_models) {
    for (const double side : {1.0, -1.0}) {
      CAPTURE(model);
      const Scene scene = file.load({"contact.type=" + model, fmt::format("arm.velocity=[{}]", 2 * side)});
      CHECK(simulate(scene).loss == doctest::Approx(0.5 * side).epsilon(0.03));
    }
  }
  // angle = 1 - e (v t - (1 - q))
  const Result result = gradient(file.load({"arm.velocity=[2]", "world.steps=7"}),
                                 {"arm.position", "arm.velocity", "contact.restitution"});
  CHECK(result.gradient.at("arm.position")[0] == doctest::Approx(-0.5).epsilon(1e-9));
  CHECK(result.gradient.at("arm.velocity")[0] == doctest::Approx(-0.5).epsilon(1e-9));
  CHECK(result.gradient.at("contact.restitution")[0] == doctest::Approx(-1).epsilon(1e-9));
  REQUIRE(result.impacts.size() == 1);
  CHECK(contains(result.impacts[0].between[0] + result.impacts[0].between[1], "hinge"));
  CHECK(simulate(file.load({"arm.velocity=[2]", "arm.limits=false"})).loss == doctest::Approx(2));
}

TEST_CASE("a joint rests on its limit under every contact model") {
  const ArmScene file(bar_urdf, "[world]\ngravity = [0, -9.8]\nduration = 1\nsteps = 1000" + final_angle);
  for (const std::string& model : contact_models) {
    CAPTURE(model);
    CHECK(std::abs(simulate(file.load({"contact.type=" + model})).loss + 1) < 2e-3);
  }
}

TEST_CASE("dry friction stops a joint and holds it under every contact model") {
  const ArmScene file(
      bar_urdf,
      "velocity = [1]\njoint_friction = 0.9\ntorque = [0.3]\n[world]\nduration = 2\nsteps = 2001" + final_angle);
  for (const std::string& model : contact_models) {  // angle = I v^2 / (2 (friction - torque))
    CAPTURE(model);
    const Result result = simulate(file.load({"contact.type=" + model}));
    const double creep = model == "compliant" ? 1e-2 : 1e-3;
    CHECK(std::abs(result.loss - 0.5) < 2 * creep);
    CHECK(std::abs(result.final.at("arm.velocity")[0]) < creep);
  }
  for (const Mode mode : {Mode::forward, Mode::reverse}) {
    const Values derivatives =
        gradient(file.load({"world.steps=21"}), {"arm.velocity", "arm.joint_friction"}, {.mode = mode}).gradient;
    CHECK(derivatives.at("arm.velocity")[0] == doctest::Approx(1).epsilon(1e-6));
    CHECK(derivatives.at("arm.joint_friction")[0] == doctest::Approx(-0.5 / 0.6).epsilon(1e-6));
  }
}

TEST_CASE("a friction of zero has its gradient") {
  const ArmScene file(bar_urdf, "velocity = [0.5]\n[world]\nduration = 1\nsteps = 10" + final_angle);
  for (const Mode mode : {Mode::forward, Mode::reverse}) {
    const Result result = gradient(file.load(), {"arm.joint_friction"}, {.mode = mode});
    CHECK(result.loss == doctest::Approx(0.5));
    CHECK(result.gradient.at("arm.joint_friction")[0] == doctest::Approx(-0.5 / bar_inertia).epsilon(1e-6));
  }
}

TEST_CASE("each of a link's shapes strikes a ball where it should") {
  // The ball comes down at x = 0.8, onto a surface at y = 0.1. It has the bar's effective mass there, and so stops.
  const std::string keys = R"(
[world]
duration = 0.5
steps = 50
[contact]
restitution = 1
[body.ball]
shape = "sphere"
radius = 0.05
mass = 0.9375
)";
  const auto collision = [](const std::string& origin, const std::string& geometry) {
    return fmt::format("<collision><origin {}/><geometry>{}</geometry></collision>", origin, geometry);
  };
  const std::string first =
      collision(R"(xyz="0.1 0 0")", R"(<sphere radius="0.01"/>)") + "<visual><geometry><capsule/></geometry></visual>";
  const std::vector<std::string> collisions{
      collision(R"(xyz="0.8 0 0")", R"(<sphere radius="0.1"/>)"),
      collision(R"(xyz="0.5 0 0")", R"(<box size="1 0.2 0.4"/>)"),
      collision(R"(xyz="0.5 0 0" rpy="0 1.5707963267949 1.5707963267949")", R"(<box size="0.4 1 0.2"/>)"),
      collision(R"(xyz="0.5 0 0" rpy="0 1.5707963267949 0")", R"(<cylinder radius="0.1" length="0.7"/>)"),
      collision(R"(xyz="0.8 0 0")", R"(<capsule radius="0.1" length="0.7"/>)")};
  for (const std::string z : {"", ", 0"}) {
    const std::string scene = keys + "position = [0.8, 0.4" + z + "]\nvelocity = [0, -1" + z + "]";
    const auto check = [](const ArmScene& file) {
      const Result result = simulate(file.load());
      REQUIRE(result.impacts.size() == 1);
      CHECK(result.impacts[0].time == doctest::Approx(0.25).epsilon(1e-8));
      CHECK(std::abs(result.final.at("ball.velocity")[1]) < 1e-8);
      CHECK(result.final.at("arm.velocity")[0] == doctest::Approx(-1.25).epsilon(1e-8));
    };
    for (const std::string& element : collisions) {
      CAPTURE(element);
      check(ArmScene(replaced(bar_urdf, "<inertial>", first + element + "<inertial>"), scene));
    }
    const ArmScene added(
        bar_urdf, R"(shapes = [{ link = "tip", shape = "capsule", radius = 0.1, length = 0.2, position = [-0.15, 0)" +
                      z + "] }]" + scene + final_angle);
    check(added);
    CHECK(gradient(added.load(), {"arm.shapes.0.radius"}).gradient.begin()->second[0] ==
          doctest::Approx(-1.25).epsilon(1e-7));
  }
}

TEST_CASE("links that share no joint collide only with self_collision") {
  // The tip reaches the base's sphere at an angle of 0.8 - 2 asin(0.1). The bar's sphere overlaps the base's other one.
  const ArmScene file(bar_urdf, fmt::format(R"(velocity = [1]
shapes = [{{ link = "tip", shape = "sphere", radius = 0.1 }}, {{ link = "bar", shape = "sphere", radius = 0.1 }},
          {{ link = "base", shape = "sphere", radius = 0.1, position = [{}, {}, 0] }},
          {{ link = "base", shape = "sphere", radius = 0.1 }}]
[world]
duration = 0.9
steps = 90)",
                                            std::cos(0.8), std::sin(0.8)) +
                                    final_angle);
  CHECK(simulate(file.load()).loss == doctest::Approx(0.9));
  CHECK(simulate(file.load({"arm.self_collision=true"})).loss ==
        doctest::Approx(0.8 - 2 * std::asin(0.1)).epsilon(1e-6));
}

}  // namespace saltus::test
