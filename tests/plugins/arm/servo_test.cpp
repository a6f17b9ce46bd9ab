// The servo, torque limits and the longest step, against closed forms.
#include <fmt/ranges.h>

#include <cmath>

#include "robots.hpp"

namespace saltus::test {
namespace {

const std::string servo = R"(
[world]
gravity = [0, -9.8]
duration = 0.5
steps = 200
[integrator]
type = "rk4"
[model.servo]
type = "pd"
of = "arm"
target = [0.5]
stiffness = 15
damping = 6
gravity_compensation = true
[loss.angle]
type = "linear"
of = "arm.position"
value = [1]
)";

/// Every message of a run, whether it ends in an error or not.
std::string messages_of(const ArmScene& file, const std::vector<std::string>& overrides) {
  std::string warnings;
  const std::string error =
      error_of([&] { warnings = fmt::format("{}", fmt::join(simulate(file.load(overrides)).warnings, " ")); });
  return error + warnings;
}

}  // namespace

TEST_CASE("with gravity compensated, a servo is a critically damped oscillator") {
  const ArmScene file(bar_urdf, servo);
  const double share = 1 - (1 + 2.5) * std::exp(-2.5);  // 1 - (1 + w t) exp(-w t), where w = 5 / s.
  for (const Mode mode : {Mode::forward, Mode::reverse}) {
    const Result result = gradient(file.load(), {"servo.target", "arm.torque", "world.gravity"}, {.mode = mode});
    CHECK(result.loss == doctest::Approx(0.5 * share).epsilon(1e-8));
    CHECK(result.gradient.at("servo.target")[0] == doctest::Approx(share).epsilon(1e-8));
    CHECK(result.gradient.at("arm.torque")[0] == doctest::Approx(share / 15).epsilon(1e-8));
    CHECK(std::abs(result.gradient.at("world.gravity")[1]) < 1e-12);
  }
}

TEST_CASE("without compensation a servo sags until its spring carries the weight") {
  const double angle =
      simulate(ArmScene(bar_urdf, servo).load({"servo.gravity_compensation=false", "world.duration=10"})).loss;
  CHECK(15 * (0.5 - angle) == doctest::Approx(9.8 * std::cos(angle)).epsilon(1e-8));
}

TEST_CASE("a servo compensates the file's masses, so a payload makes the arm sag") {
  const Result result =
      gradient(ArmScene(bar_urdf, servo).load({"arm.bar.mass=3", "world.duration=10"}), {"arm.bar.mass"});
  CHECK(15 * (0.5 - result.loss) == doctest::Approx(4.9 * std::cos(result.loss)).epsilon(1e-8));
  CHECK(result.gradient.at("arm.bar.mass")[0] ==
        doctest::Approx(-4.9 * std::cos(result.loss) / (15 - 4.9 * std::sin(result.loss))).epsilon(1e-6));
}

TEST_CASE("the torque limit clamps the servo and the signal together") {
  const ArmScene file(bar_urdf, "torque = [0.4]\ntorque_limit = 0.6" + servo);
  const Result result = gradient(file.load({"world.gravity=[0, 0]"}), {"arm.torque_limit", "servo.stiffness"});
  CHECK(result.loss == doctest::Approx(0.125).epsilon(1e-10));
  CHECK(result.gradient.at("arm.torque_limit")[0] == doctest::Approx(0.125 / bar_inertia).epsilon(1e-10));
  CHECK(result.gradient.at("servo.stiffness")[0] == 0);
  const Scene weightless = file.load({"world.gravity=[0, 0]"});
  CHECK(final_value(weightless, "arm.applied_torque")[0] == 0.6);
  CHECK(final_value(weightless, "arm.acceleration.hinge")[0] == doctest::Approx(0.6 / bar_inertia));
}

TEST_CASE("a stiffness that the step cannot follow gets a message about steps") {
  const ArmScene file(bar_urdf, servo);  // Stable up to stiffness = 4 I / h^2 = 384000.
  CHECK(messages_of(file, {"servo.damping=100"}).empty());
  CHECK(messages_of(file, {"servo.stiffness=1e6"}).empty());  // The step is split.
  CHECK(contains(messages_of(file, {"servo.stiffness=1e13"}), "steps"));
  CHECK(contains(messages_of(file, {"servo.stiffness=1e6", "integrator.type=symplectic_euler"}), "steps"));
  CHECK(messages_of(file, {"servo.damping=1e9", "integrator.type=verlet"}).empty());
  // Stable up to damping = 2 I / h = 384, from the servo and the joint together.
  CHECK(contains(messages_of(file, {"servo.damping=250", "arm.damping=250", "integrator.type=euler"}), "steps"));
}

TEST_CASE("a servo must name an arm") {
  const ArmScene file(bar_urdf, servo + "[body.ball]\nshape = \"sphere\"\nradius = 1");
  CHECK(contains(messages_of(file, {"servo.of=ball"}), "name an arm"));
  CHECK(contains(messages_of(file, {"servo.of=ram"}), "ram"));
  CHECK(contains(messages_of(file, {"servo.target=[0, 0]"}), "target"));
}

TEST_CASE("under a torque limit of zero the derivative by the torque is zero, even at zero") {
  const ArmScene bar(bar_urdf,
                     "torque_limit = 0\n[world]\ngravity = [0, -9.8]\nduration = 0.1\nsteps = 10\n"
                     "[loss.angle]\ntype = 'linear'\nof = 'arm.position'\nvalue = [1]");
  CHECK(gradient(bar.load(), {"arm.torque"}).gradient.at("arm.torque")[0] == 0);
  CHECK(any_contains(bar.load({"arm.bar.inertia=[-1, 0.1, 0.1, 0, 0, 0]"}).warnings(), "negative"));
}

}  // namespace saltus::test
