// A robot's contacts, limits and equalities, against closed forms.
#include <cmath>

#include "mjcf_scene.hpp"

namespace saltus::test {
namespace {

constexpr double g = 9.81;

/// A slab on a floor, which slides along x and z alone.
std::string slab(const std::string& floor, const std::string& geom, const std::string& rest = {}) {
  return fmt::format(R"(<worldbody><geom name="floor" type="plane" size="1 1 1" {}/><body name="slab" pos="0 0 0.1">
    <joint name="x" type="slide" axis="1 0 0"/><joint name="z" type="slide" axis="0 0 1"/>
    <geom name="sole" size="0.1" mass="2" {}/></body></worldbody>{})",
                     floor, geom, rest);
}

/// The coefficient that slows the slab.
double friction_of(const std::string& mjcf, std::vector<std::string> overrides = {}) {
  overrides.emplace_back("robot.velocity=[10, 0]");
  return (10 - final_value(MjcfScene(mjcf).load(overrides), "robot.velocity.x")[0]) / (0.5 * g);
}

bool falls_through(const std::string& mjcf, const std::vector<std::string>& overrides = {}) {
  return final_value(MjcfScene(mjcf).load(overrides), "robot.position.z")[0] < -1;
}

doctest::Approx near(double x, double tolerance = 1e-6) { return doctest::Approx(x).epsilon(tolerance); }

}  // namespace

TEST_CASE("friction follows MuJoCo's rules, and the scene overrides it where condim lets it act") {
  const std::string rough = R"(friction="0.7")", smooth = R"(friction="0.2")";
  CHECK(friction_of(slab(rough, smooth)) == near(0.7));
  CHECK(friction_of(slab(rough, smooth + R"( priority="1")")) == near(0.2));
  CHECK(friction_of(slab(rough, R"(friction="0.9" condim="1")")) == near(0.9));
  CHECK(friction_of(slab(rough, smooth,
                         R"(<contact><pair geom1="sole" geom2="floor" friction="0.4 0.4"/></contact>)")) == near(0.4));
  CHECK(friction_of(slab(rough, smooth), {"contact.friction=0.1"}) == near(0.1));
  CHECK(friction_of(slab(rough, smooth),
                    {"contact.friction=0.1", "pair.ice={ between = ['robot.floor'], friction = 0.05 }"}) == near(0.05));
  CHECK(friction_of(slab(R"(condim="1")", R"(condim="1")"), {"contact.friction=0.5"}) == near(0));
  CHECK(friction_of(slab(R"(pos="0 0 -1")", smooth), {"plane.ground={ normal = [0, 0, 1] }"}) == near(0.2));
}

TEST_CASE("what collides follows MuJoCo's rules") {
  const std::string pair = R"(<contact><pair geom1="sole" geom2="floor"/></contact>)";
  CHECK_FALSE(falls_through(slab("", R"(conaffinity="0")")));
  CHECK(falls_through(slab("", R"(contype="2" conaffinity="2")")));
  CHECK(falls_through(slab("", "", R"(<contact><exclude body1="world" body2="slab"/></contact>)")));
  CHECK(falls_through(slab("", "", R"(<option><flag contact="disable"/></option>)")));
  CHECK_FALSE(falls_through(slab("", R"(contype="0" conaffinity="0")", pair)));
  CHECK(falls_through(slab("", "", pair), {"pair.ghost={ between = ['robot.slab'], collide = false }"}));

  // A ball drops on the link that it slides on, which stands on the floor.
  const std::string stack =
      R"(<worldbody><geom type="plane" size="1 1 1"/><body pos="0 0 0.1"><joint type="slide"/><geom size="0.1"/>
    <body pos="0 0 0.3"><joint name="z" type="slide"/><geom size="0.1"/></body></body></worldbody>)";
  CHECK(final_value(MjcfScene(stack).load(), "robot.position.z")[0] == near(-0.3));
  CHECK(final_value(MjcfScene(stack + R"(<option><flag filterparent="disable"/></option>)").load(),
                    "robot.position.z")[0] == near(-0.1));
}

TEST_CASE("a ball rolls to a halt if its condim is 6") {
  const auto speed = [](int condim) {
    const MjcfScene file(fmt::format(R"(<worldbody><geom type="plane" size="1 1 1"/><body pos="0 0 0.1"><freejoint/>
      <geom size="0.1" condim="{}" friction="1 0.005 0.002"/></body></worldbody>)",
                                     condim));
    return final_value(file.load({"robot.velocity=[1, 0, 0, 0, 10, 0]"}), "robot.velocity.0")[0];
  };
  CHECK(speed(4) == near(1));
  CHECK(speed(6) == near(1 - 0.5 * 0.002 * g / (1.4 * 0.1), 1e-5));
}

TEST_CASE("flat feet, cylinders and meshes rest on the floor, which carries their weight") {
  const std::string mesh =
      R"(<asset><mesh name="wedge" vertex="-.2 -.1 -.1  .2 -.1 -.1  .2 .1 -.1  -.2 .1 -.1  0 -.1 .1  0 .1 .1"/></asset>)";
  for (const char* geom : {R"(type="box" size="0.2 0.15 0.1")", R"(type="cylinder" size="0.2 0.1")",
                           R"(type="cylinder" size="0.1 0.2" zaxis="0 1 0")", R"(type="ellipsoid" size="0.2 0.15 0.1")",
                           R"(type="mesh" mesh="wedge")"}) {
    CAPTURE(geom);
    const MjcfScene file(mesh + fmt::format(R"(<worldbody><geom name="floor" type="plane" size="1 1 1"/>
      <body name="foot" pos="0 0 0.12"><freejoint/><geom mass="2" {}/><body name="hat" pos="0 0 0.4"><geom size="0.01" mass="1"/></body></body></worldbody>)",
                                            geom),
                         "[world]\nduration = 0.2");
    const Scene scene = file.load();
    CHECK(final_value(scene, "robot.foot.position")[2] == near(0.1));
    CHECK(final_value(scene, "robot.foot.contact_force")[2] == near(3 * g, 1e-5));
    CHECK(final_value(scene, "robot.floor.contact_force")[2] == near(-3 * g, 1e-5));
    CHECK(final_value(scene, "robot.contact_impulse")[2] == near(3 * g * 0.2, 1e-5));
    CHECK(final_value(scene, "robot.hat.contact_force")[2] == 0);
  }
}

TEST_CASE("a start far past a limit is moved in, and tendons and ball joints have limits too") {
  const MjcfScene file(
      R"(<compiler angle="radian"/><option gravity="0 0 0"/><default><geom size="0.1" contype="0"/></default><worldbody>
    <body><joint name="ankle" range="0.5 1"/><geom/></body>
    <body><joint name="a"/><geom/></body><body><joint name="b"/><geom/></body>
    <body><joint name="ball" type="ball" range="0 0.4"/><geom/></body></worldbody>
    <tendon><fixed range="-1 0.2"><joint joint="a" coef="1"/><joint joint="b" coef="-1"/></fixed></tendon>)");
  const Array q = final_value(file.load({"robot.velocity=[0, 1, 0, 0, 1.2, 1.6]"}), "robot.position");
  CHECK(q[0] == near(0.5));
  CHECK(q[1] == near(0.35));  // From 0.2 s on, a and b share the speed.
  CHECK(q[2] == near(0.15));
  CHECK(2 * std::acos(q[3]) == near(0.4));
}

TEST_CASE("equalities hold, and do no work") {
  const MjcfScene file(
      R"(<compiler angle="radian"/><default><geom size="0.05" contype="0"/><joint axis="0 1 0"/></default><worldbody>
    <body><joint name="leader"/><geom pos="0.3 0 0"/></body><body><joint name="follower" ref="0.1"/><geom pos="0.2 0 0"/></body>
    <body name="bob" pos="1 0 1"><freejoint/><geom pos="0 0.02 0"/><site name="eye" pos="-0.3 0 0"/></body>
    <body name="rider" pos="1 0.2 1" euler="0.3 0 0.4"><freejoint/><geom/></body></worldbody>
    <equality><joint joint1="follower" joint2="leader" polycoef="0 -0.5 0.3 0 0"/>
    <connect body1="bob" anchor="-0.3 0 0"/><weld body1="bob" body2="rider"/></equality>)");
  const Scene scene = file.load({"integrator.type=rk4"});
  const Array q = final_value(scene, "robot.position");
  REQUIRE(q[0] > 0.5);
  CHECK(q[1] - 0.1 == near(-0.5 * q[0] + 0.3 * q[0] * q[0]));
  CHECK(relative_error(final_value(scene, "robot.eye.position"), {0.7, 0, 1}) < 1e-7);
  CHECK(std::hypot(q[2] - q[9], q[3] - q[10], q[4] - q[11]) == near(0.2));
  const Array start = scene.get("robot.position");
  CHECK(q[5] * q[12] + q[6] * q[13] + q[7] * q[14] + q[8] * q[15] == near(start[12]));
  const Array energy = simulate(scene, {.rows = 2, .paths = {"world.energy"}}).trajectory.values.at("world.energy");
  CHECK(energy[1] == near(energy[0]));
}

TEST_CASE("through contact, a robot's gradients agree in all modes") {
  const Scene scene = Scene::load(source_file("examples/quadruped/quadruped.xml"),
                                  {{"robot.keyframe=crouch", "world.duration=0.06", "robot.position.2=0.14",
                                    "robot.velocity.root=[0.3, 0.1, -0.3, 0.4, -0.5, 0.2]", "contact.friction=0.6",
                                    "loss.far={ type = 'linear', of = 'robot.trunk.velocity', value = [1, 2, 3] }"}});
  REQUIRE(simulate(scene).impacts.size() >= 4);
  const std::vector<std::string> paths{"robot.control.0:4", "robot.trunk.mass", "robot.front_left_shin.center_of_mass",
                                       "contact.friction"};
  const Values forward = gradient(scene, paths, {.mode = Mode::forward}).gradient;
  const Values reverse = gradient(scene, paths, {.mode = Mode::reverse}).gradient;
  const Values finite = gradient(scene, paths, {.mode = Mode::finite}).gradient;
  for (const std::string& path : paths) {
    CAPTURE(path);
    CHECK(relative_error(reverse.at(path), forward.at(path)) < 1e-7);
    CHECK(relative_error(finite.at(path), forward.at(path)) < 1e-3);
  }
}

}  // namespace saltus::test
