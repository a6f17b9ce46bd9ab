// A robot's contacts, limits and equalities, against closed forms.
#include <cmath>
#include <valarray>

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

/// A free foot of 2 kg stands on the floor. Above it a motor pushes a cart of 1 kg along a rail.
struct CartOnFoot {
  static constexpr double foot = 2, cart = 1, half_length = 0.1, half_height = 0.05, rail = 0.3, inertia = 0.01;
  static constexpr std::array soles{R"(type="box" size="0.1 0.07 0.05")", R"(type="mesh" mesh="sole")",
                                    R"(type="cylinder" size="0.1 0.05")"};

  static std::string mjcf(const char* sole) {
    return fmt::format(R"(<option timestep="0.002"/><default><geom friction="2"/></default><asset><mesh name="sole"
      vertex="-.1 -.07 -.05  .1 -.07 -.05  .1 .07 -.05  -.1 .07 -.05  0 -.03 .05  0 .03 .05"/></asset>
      <worldbody><geom type="plane" size="1 1 1"/><body name="foot" pos="0 0 0.05"><freejoint/><geom {}/>
        <inertial pos="0 0 0" mass="2" diaginertia="0.01 0.01 0.01"/>
        <body name="cart" pos="0 0 0.25"><joint name="rail" type="slide" axis="1 0 0"/>
          <inertial pos="0 0 0" mass="1" diaginertia="0.01 0.01 0.01"/></body></body></worldbody>
      <actuator><motor joint="rail"/></actuator>)",
                       sole);
  }

  /// The foot stays flat until the centre of pressure reaches its toe. Then Lagrange's equations for its tilt and for
  /// the cart's distance u past the toe are integrated by RK4.
  static double final_height_of_cart(double force, double duration) {
    using State = std::valarray<double>;
    const auto rate = [&](const State& y) {
      const double tilt = y[0], u = y[1], spin = y[2], speed = y[3], c = std::cos(tilt), s = std::sin(tilt);
      const double along_rail = cart * u * spin * spin + cart * g * s + force;
      const double torque =
          cart * g * (u * c + rail * s) - foot * g * (half_length * c - half_height * s) - 2 * cart * u * speed * spin;
      const double about_toe = 2 * inertia + foot * (half_length * half_length + half_height * half_height);
      const double turning = (torque - rail * along_rail) / (about_toe + cart * u * u);
      return State{spin, speed, turning, along_rail / cart - rail * turning};
    };
    const double past_toe = (foot * g * half_length + force * rail) / (cart * g);
    const double onset = std::sqrt(2 * cart * (half_length + past_toe) / force), h = (duration - onset) / 200;
    State y{0, past_toe, 0, force / cart * onset};
    for (int step = 0; step < 200; ++step) {
      const State a = rate(y), b = rate(y + h / 2 * a), c = rate(y + h / 2 * b), d = rate(y + h * c);
      y += h / 6 * (a + 2.0 * b + 2.0 * c + d);
    }
    return rail * std::cos(y[0]) - y[1] * std::sin(y[0]);
  }
};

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

TEST_CASE("a flat foot stands, and then tips over its toe, as Lagrange's equations have it") {
  const auto height = [](double force) { return CartOnFoot::final_height_of_cart(force, 0.9); };
  REQUIRE(height(2) < 0.25);
  for (const std::string sole : CartOnFoot::soles) {
    CAPTURE(sole);
    const MjcfScene file(CartOnFoot::mjcf(sole.c_str()), "control = [2]\n[world]\nduration = 0.9");
    const Scene flat = file.load({"world.duration=0.58"});
    CHECK(relative_error(final_value(flat, "robot.foot.orientation"), {1, 0, 0, 0}) < 1e-7);
    CHECK(relative_error(final_value(flat, "robot.foot.contact_force"), {2, 0, 3 * g}) < 1e-6);
    const Result tipped =
        gradient(file.load({"loss.z={ type = 'linear', of = 'robot.cart.position.z', value = 1 }"}), {"robot.control"});
    CHECK(relative_error(tipped.loss, height(2)) < 1e-4);
    CHECK(relative_error(tipped.gradient.at("robot.control"), (height(2.0001) - height(1.9999)) / 2e-4) < 1e-3);
    CHECK(tipped.approximate_steps == 0);
  }
}

TEST_CASE("a flat foot slips by Coulomb's law") {
  for (const std::string sole : CartOnFoot::soles) {
    CAPTURE(sole);
    const MjcfScene file(CartOnFoot::mjcf(sole.c_str()), R"(control = [5]
      [world]
      duration = 0.2
      [contact]
      friction = 0.1
      [loss.x]
      type = "linear"
      of = "robot.foot.position.x"
      value = 1)");
    const Result slipped = gradient(file.load(), {"contact.friction"});
    const double per_force = 0.2 * 0.2 / (2 * CartOnFoot::foot);
    CHECK(relative_error(slipped.loss, (0.1 * 3 * g - 5) * per_force) < 1e-6);
    CHECK(relative_error(slipped.gradient.at("contact.friction"), 3 * g * per_force) < 1e-6);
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
