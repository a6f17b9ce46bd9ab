// The hand-written reverse pass and the scalar tape against Jets, and Jets against differences, on smooth motion.
#include "robots.hpp"

namespace saltus::test {
namespace {

void check_modes_agree(const Scene& scene, const std::vector<std::string>& paths, Mode other, double tolerance) {
  const Values jets = gradient(scene, paths, {.mode = Mode::forward}).gradient;
  const Values others = gradient(scene, paths, {.mode = other}).gradient;
  for (const std::string& path : paths) {
    CAPTURE(path);
    CHECK(jets.at(path) != Array::filled(jets.at(path).shape, 0.0));
    CHECK(relative_error(others.at(path), jets.at(path)) < tolerance);
  }
}

/// A chain that hangs straight down, with its axes in turn along x and y.
std::string hanging_chain(int joints) {
  std::string urdf = R"(<robot name="chain"><link name="link0"/>)";
  for (int i = 1; i <= joints; ++i) {
    urdf += fmt::format(R"(<link name="link{0}"><inertial><origin xyz="0 0 -0.1"/><mass value="1"/>
        <inertia ixx="0.01" iyy="0.01" izz="0.002"/></inertial></link>
      <joint name="joint{0}" type="continuous"><parent link="link{1}"/><child link="link{0}"/>
        <origin xyz="0 0 -0.2"/><axis xyz="{2}"/></joint>)",
                        i, i - 1, i % 2 == 0 ? "1 0 0" : "0 1 0");
  }
  return urdf + "</robot>";
}

double first_height(const Scene& scene) {
  return simulate(scene, {.rows = 2, .paths = {"arm.hook.position"}}).trajectory.values.at("arm.hook.position")[2];
}

const std::string swinging = R"(
base_position = [0.1, 0.2, 0.3]
base_orientation = [0.9, 0.1, -0.2, 0.3]
damping = 0.02
armature = 0.01
[world]
gravity = [0, 0, -9.81]
duration = 0.3
steps = 60
[loss.reach]
type = "target"
of = "arm.hook.position"
value = [1, 0.5, 0]
[loss.speed]
type = "linear"
of = "arm.ballast.velocity"
value = [1, 2, 3]
)";

}  // namespace

TEST_CASE("the Jet gradient of a ten-joint arm at rest is right") {
  // Every force is exactly zero here, which is where Eigen's solvers drop derivatives.
  const ArmScene file(hanging_chain(10), R"(
[world]
gravity = [0, 0, -9.81]
duration = 0.2
steps = 40
[loss.pose]
type = "linear"
of = "arm.position"
value = [1, -2, 3, -4, 5, -6, 7, -8, 9, -10])");
  const Scene scene = file.load();
  REQUIRE(simulate(scene).final.at("arm.position") == Array::filled({10}, 0.0));
  check_modes_agree(scene, {"arm.position", "arm.velocity", "arm.torque"}, Mode::finite, 1e-5);
  check_modes_agree(scene, {"arm.position", "arm.velocity", "arm.torque"}, Mode::reverse, 1e-10);
}

TEST_CASE("the reverse kernels agree with Jets") {
  const std::string servo = R"(
[model.servo]
type = "pd"
of = "arm"
stiffness = 2
gravity_compensation = true
)";
  // The hook falls on this floor, so the inverse mass matrix is differentiated too.
  const std::string floor = R"(
[contact]
type = "lcp"
friction = 0.3
[plane.floor]
normal = [0, 0, 1]
point = [0, 0, -5]
)";
  const std::string ball = "shapes = [{ link = \"hook\", shape = \"sphere\", radius = 0.1 }]";
  for (const std::string& urdf : {crane_urdf(), crane_with_mimic("swing"), crane_with_mimic("balance")}) {
    for (const std::string& keys : {swinging, swinging + servo, ball + swinging + floor}) {
      const ArmScene file(urdf, keys);
      Scene scene = file.load();
      const bool touches = contains(keys, "floor");
      if (touches) scene.set("floor.point", {0, 0, first_height(scene) - 0.11});
      scene.set("arm.velocity", Array::filled(scene.get("arm.velocity").shape, 1.5));
      CHECK(simulate(scene).impacts.empty() != touches);
      check_modes_agree(scene, {"arm.position", "arm.velocity", "arm.torque", "arm.damping"}, Mode::reverse, 1e-9);
    }
  }
}

TEST_CASE("every parameter of the mechanism has its gradient") {
  const ArmScene file(
      crane_urdf(),
      "velocity = [1, -1, 2, 1]\nlocked = { travel = 0.1 }\ntorque = [0.5, -9, 0.1, 0]\ntorque_limit = 4" + swinging);
  for (const char* simplified : {"arm.simplified=false", "arm.simplified=true"}) {
    const Scene scene = file.load({simplified});
    const std::vector<std::string> paths{"arm.bracket.mass",  "arm.jib.center_of_mass", "arm.hook.inertia",
                                         "arm.armature",      "arm.base_position",      "arm.base_orientation",
                                         "arm.locked.travel", "arm.torque_limit",       "arm.position",
                                         "world.gravity",     "arm.luff.origin"};
    check_modes_agree(scene, paths, Mode::finite, 1e-4);
    // One at a time, since each must turn the kernels off by itself.
    for (const std::string& path : paths) check_modes_agree(scene, {path}, Mode::reverse, 1e-9);
  }
}

TEST_CASE("a free arm keeps its energy") {
  const ArmScene file(crane_with_mimic("swing"), "velocity = [2, -1, 0.5, 3]" + swinging);
  const Scene scene = file.load({"arm.damping=0", "integrator.type=rk4", "world.steps=300"});
  const Array energy = simulate(scene, {.rows = 2, .paths = {"world.energy"}}).trajectory.values.at("world.energy");
  CHECK(relative_error(energy[1], energy[0]) < 1e-9);
}

}  // namespace saltus::test
