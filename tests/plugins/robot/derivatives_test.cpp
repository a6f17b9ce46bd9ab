// The block nodes of a robot in contact, against Jets, which go through none of them.
#include <saltus/simulator.hpp>

#include "mjcf_scene.hpp"

namespace saltus::test {
namespace {

/// A sled slides on its flat sole, with a leg on a rolling foot, an arm on its limit and a tail that a loop ties. A
/// loose ball of the same file and a crate of the scene lie on it.
const MjcfScene& sled() {
  static const MjcfScene scene(R"(
    <compiler angle="radian"/>
    <worldbody>
      <geom type="plane" size="1 1 1" friction="0.3"/>
      <body name="sled" pos="0 0 0.05">
        <freejoint name="root"/>
        <geom type="box" size="0.3 0.2 0.05" friction="0.3" mass="4"/>
        <body name="leg" pos="0.35 0 0.1">
          <joint name="hip" axis="0.1 1 0" damping="0.2" frictionloss="0.05" armature="0.01"/>
          <geom type="sphere" size="0.05" pos="0.2 0 -0.1" condim="6" friction="0.6 0.01 0.005" mass="0.5"/>
        </body>
        <body name="arm" pos="-0.35 0 0.1">
          <joint name="shoulder" axis="0 1 0.2" range="0 1"/>
          <geom type="sphere" size="0.02" pos="-0.1 0 0.1" mass="0.3"/>
        </body>
        <body name="tail" pos="0 0.3 0.3">
          <joint name="swivel" type="ball" damping="0.01" frictionloss="0.01"/>
          <geom type="sphere" size="0.02" pos="0.05 0.1 0" mass="0.2"/>
        </body>
      </body>
      <body name="ball" pos="0.15 0 0.14">
        <freejoint name="loose"/>
        <geom type="sphere" size="0.04" mass="0.3"/>
      </body>
    </worldbody>
    <equality><connect body1="tail" body2="sled" anchor="0.1 0 0"/></equality>
    <actuator><motor joint="hip"/><motor joint="shoulder"/></actuator>)",
                               R"(control = [0.3, -0.1]
    velocity = [0.8, 0.3, 0, 0, 0, 0.4, 0, 0, 1, 0, 0, 0.7, 0.3, 0, 0, 0, 0]
    [world]
    duration = 0.02
    gravity = [0.1, 0.2, -9.8]
    [body.crate]
    shape = "sphere"
    radius = 0.05
    mass = 0.7
    position = [-0.1, 0.05, 0.15]
    [loss.it]
    type = "linear"
    of = "robot.velocity"
    value = [1, 2, 3, -1, 2, 1, 0.5, 1, 0.2, -0.3, 0.1, 1, -1, 2, 0.1, 0.2, 0.3])");
  return scene;
}

}  // namespace

TEST_CASE("the constrained acceleration's transpose agrees with Jets for each kind of row") {
  const Scene scene = sled().load();
  CHECK(simulate(scene).approximate_steps == 0);
  for (const std::string path :
       {"robot.control", "robot.velocity", "robot.position.hip", "robot.leg.mass", "robot.sled.inertia",
        "robot.arm.center_of_mass", "robot.armature.swivel", "robot.damping.swivel", "robot.joint_friction.swivel",
        "world.gravity", "crate.mass", "robot.hip.origin"}) {
    CAPTURE(path);
    const Array forward = gradient(scene, {path}, {.mode = Mode::forward}).gradient.at(path);
    CHECK(relative_error(gradient(scene, {path}, {.mode = Mode::reverse}).gradient.at(path), forward) < 1e-7);
  }
}

TEST_CASE("a Jacobian's rows, found eight at a time, agree with Jets") {
  const Simulator simulator(sled().load(), {.controls = {"robot.control"}, .parameters = {"robot.leg.mass"}});
  const SimulatorLayout& layout = simulator.layout();
  const std::vector<double> control{0.3, -0.1};
  const std::vector<double> state = simulator.step(simulator.initial_state(), control).next;
  const LinearizedStep step = simulator.linearize(state, control);
  // Velocities are the same numbers in the state and on its tangent space.
  const auto check_column = [&](const Array& jacobian, std::size_t column, const InputVectors& direction) {
    const std::vector<double> tangent = simulator.step_tangent(state, control, {}, direction).next_tangent;
    std::vector<double> found, expected;
    for (std::size_t row = 0; row < layout.velocity_size; ++row) {
      found.push_back(jacobian[(layout.velocity_size + row) * jacobian.shape[1] + column]);
      expected.push_back(tangent[layout.position_size + row]);
    }
    CHECK(relative_error(found, expected) < 1e-7);
  };
  check_column(step.by_control, 0, {.control = {1, 0}});
  check_column(step.by_parameter, 0, {.parameter = {1}});
  for (std::size_t k = 0; k < layout.velocity_size; ++k) {
    CAPTURE(k);
    InputVectors direction{.state = std::vector<double>(state.size())};
    direction.state[layout.position_size + k] = 1;
    check_column(step.by_state, layout.velocity_size + k, direction);
  }
}

TEST_CASE("a joint that only rounding would move has no derivative by its friction of zero") {
  const MjcfScene file(R"(
    <worldbody><body><joint name="yaw" axis="0 0 1"/><geom size="0.05"/>
      <body euler="0 0 37"><joint name="pitch" axis="0 1 0"/><geom size="0.05" pos="0.3 0 0"/></body>
    </body></worldbody>)",
                       R"(velocity = [0, 1]
    [world]
    duration = 0.2
    [loss.it]
    type = "linear"
    of = "robot.position"
    value = [1, 1])");
  const Array found = gradient(file.load(), {"robot.joint_friction"}).gradient.at("robot.joint_friction");
  CHECK(std::abs(found[0]) < 1e-12);
  // The swinging joint is slowed by about t^2 / (2 I), with I = 0.0477 kg m^2.
  CHECK(found[1] == doctest::Approx(-0.5 * 0.2 * 0.2 / 0.0477).epsilon(0.05));
}

TEST_CASE("a long chain, which is not factored as a matrix, keeps its energy and has its gradient") {
  std::string chain;
  for (int i = 0; i < 40; ++i) {
    chain = fmt::format(R"(<body pos="0.1 0 0"><joint axis="0 {} 1"/>
                           <geom size="0.04" pos="0.05 0 0" contype="0" conaffinity="0"/>{}</body>)",
                        i % 3, chain);
  }
  const MjcfScene file("<worldbody>" + chain + "</worldbody>", R"(
    [world]
    duration = 0.05
    [integrator]
    type = "rk4"
    [loss.it]
    type = "linear"
    of = "robot.velocity.3"
    value = 1)");
  const Scene scene = file.load();
  const Result result = simulate(scene, {.rows = 2, .paths = {"world.energy"}});
  CHECK(std::abs(result.loss) > 0.01);
  CHECK(std::abs(result.final.at("world.energy")[0] - result.trajectory.values.at("world.energy")[0]) < 1e-7);
  const std::string path = "robot.position.0:4";
  CHECK(relative_error(gradient(scene, {path}, {.mode = Mode::reverse}).gradient.at(path),
                       gradient(scene, {path}, {.mode = Mode::forward}).gradient.at(path)) < 1e-9);
}

TEST_CASE("the gradient through a servo that rings keeps its phase, though the robot is at rest") {
  const MjcfScene file(R"(
    <worldbody><body><joint name="slide" type="slide" axis="1 0 0" damping="10"/><geom size="0.1" mass="1"/></body>
    </worldbody>
    <actuator><position joint="slide" kp="6400"/></actuator>)",
                       R"([world]
    duration = 0.2
    [loss.it]
    type = "linear"
    of = "robot.position"
    value = [1])");
  const double frequency = std::sqrt(6400.0 - 25.0), envelope = std::exp(-5.0 * 0.2) / frequency;
  const double found = gradient(file.load(), {"robot.velocity"}).gradient.at("robot.velocity")[0];
  // Whole steps would be off by 1.3% of the envelope.
  CHECK(std::abs(found - envelope * std::sin(frequency * 0.2)) < 0.004 * envelope);
}

}  // namespace saltus::test
