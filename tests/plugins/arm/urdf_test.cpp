// URDFs as people have them, and the keys that refer to them.
#include <cmath>
#include <fstream>

#include "robots.hpp"

namespace saltus::test {
namespace {

const std::string world = "\n[world]\ngravity = [0, -9.8, 0]\nduration = 0.2\nsteps = 20\n";

void check_refused(const std::string& urdf, const std::string& keys, const std::vector<std::string>& words) {
  const ArmScene file(urdf, keys + world);
  const std::string message = error_of([&] { simulate(file.load()); });
  for (const std::string& word : words) CHECK_MESSAGE(contains(message, word), word, " is not in: ", message);
}

std::string with_joint(const std::string& joint) { return replaced(bar_urdf, "</robot>", joint + "</robot>"); }
std::string in_hinge(const std::string& element) { return replaced(bar_urdf, "<axis", element + "<axis"); }
std::string in_bar(const std::string& element) { return replaced(bar_urdf, "<inertial>", element + "<inertial>"); }

Array fall(const std::string& urdf) { return simulate(ArmScene(urdf, world).load()).final.at("arm.position"); }

}  // namespace

TEST_CASE("a broken URDF is refused with its file, line and element") {
  struct Fault {
    std::string from, to;
    std::vector<std::string> words;
  };
  const std::vector<Fault> faults{
      {R"(value="2")", R"(value="1,5")", {"robot.urdf:6", "link 'bar'", "<mass", "comma"}},
      {R"(value="2")", R"(value="-2")", {"robot.urdf:6", "link 'bar'", "negative"}},
      {R"(value="2")", R"(value="nan")", {"robot.urdf:6", "not a number"}},
      {R"(value="2")", R"(value="2 kg")", {"robot.urdf:6", "not a number"}},
      {R"(value="2")", R"(value="50%s%n")", {"robot.urdf:6", "50%s%n"}},
      {R"(value="2")", R"(value="${mass}")", {"robot.urdf:6", "xacro"}},
      {R"(<mass value="2"/>)", "", {"robot.urdf:4", "link 'bar'", "<mass>"}},
      {R"(<mass value="2"/>)", R"(<mass value="2"/><mass value="3"/>)", {"robot.urdf:6", "second <mass>"}},
      {R"(izz="0.1")", R"(izz="-0.1")", {"robot.urdf:7", "izz"}},
      {R"(xyz="0.5 0 0")", R"(xyz="0.5 0")", {"robot.urdf:5", "three numbers"}},
      {R"(<child link="bar"/>)", R"(<child link="baar"/>)", {"robot.urdf:13", "joint 'hinge'", "baar", "'bar'"}},
      {R"(<parent link="base"/>)", R"(<parent link="tip"/>)", {"robot.urdf:11", "joint 'hinge'", "cycle"}},
      {R"(<link name="tip"/>)", R"(<link name="tip"/><link name="stray"/>)", {"robot.urdf:10", "link 'stray'"}},
      {R"(<link name="tip"/>)", R"(<link name="bar"/>)", {"robot.urdf:10", "link 'bar'", "line 3"}},
      {R"(xyz="0 0 1")", R"(xyz="0 0 0")", {"robot.urdf:11", "joint 'hinge'", "<axis>"}},
      {R"(lower="-1")", R"(lower="2")", {"robot.urdf:11", "joint 'hinge'", "<limit>"}},
      {R"(<limit lower="-1" upper="1"/>)", "", {"robot.urdf:11", "joint 'hinge'", "<limit>"}},
      {"revolute", "floating", {"robot.urdf:11", "joint 'hinge'", "floating"}},
      {"<axis", R"(<mimic joint="ghost"/><axis)", {"robot.urdf:14", "joint 'hinge'", "ghost"}},
      {"<axis", R"(<mimic joint="hinge"/><axis)", {"robot.urdf:11", "itself"}},
      {"<axis", R"(<xacro:limits/><axis)", {"robot.urdf:14", "xacro"}},
      {R"(value="2")", R"(value="2" value="3")", {"robot.urdf:6", "`value` twice"}},
      {R"(xyz="1 0 0")", R"(rpy="0 0 1" quat_xyzw="0 0 0 1")", {"robot.urdf:20", "both"}},
      {"</inertial>", "", {"robot.urdf:", "XML"}},
  };
  for (const Fault& fault : faults) {
    CAPTURE(fault.to);
    check_refused(replaced(bar_urdf, fault.from, fault.to), "", fault.words);
  }
  check_refused(with_joint(R"(<joint name="loop" type="fixed"><parent link="base"/><child link="tip"/></joint>)"), "",
                {"robot.urdf:22", "joint 'loop'", "'tip'", "'weld'"});
  check_refused(
      replaced(crane_with_mimic("swing"), R"(<child link="jib"/>)", R"(<child link="jib"/><mimic joint="swing"/>)"), "",
      {"joint 'luff'", "cycle"});
  check_refused(replaced(bar_urdf, R"(type="fixed")", R"(type="continuous")"), "", {"'weld'", "no inertia"});
  check_refused("", "", {"robot.urdf"});
  check_refused("<mujoco/>", "", {"robot.urdf:1", "<robot>"});

  std::string many = "<robot>";
  for (int i = 0; i <= 2000; ++i) many += fmt::format("<link name='{}'/>", i);
  check_refused(many + "</robot>", "", {"2000"});
  std::string attributes;
  for (int i = 0; i < 200'000; ++i) attributes += fmt::format(" a{}='1'", i);
  check_refused(replaced(bar_urdf, R"(name="tip")", R"(name="tip")" + attributes), "",
                {"robot.urdf:10", "100 attributes"});
}

TEST_CASE("other spellings of a URDF give the same motion") {
  const Array expected = fall(bar_urdf);
  REQUIRE(expected[0] < -0.1);
  CHECK(fall(replaced(bar_urdf, R"(value="2")", R"(value=" +2.0e0 ")")) == expected);
  CHECK(fall(replaced(bar_urdf, "0.5 0 0", ".5\t0\r\n  0 ")) == expected);
  CHECK(fall(replaced(bar_urdf, "0 0 1", "0 0 4")) == expected);
  CHECK(fall(replaced(bar_urdf, R"(upper="1")", R"(upper="inf")")) == expected);
  CHECK(fall(replaced(bar_urdf, R"(ixx="0.01")", R"(ixx="-5e-20")")) == expected);
  const Array turned = fall(in_hinge(R"(<origin rpy="0 0 1.5707963267948966"/>)"));
  CHECK(std::abs(fall(in_hinge(R"(<origin quat_xyzw="0 0 2 2"/>)"))[0] - turned[0]) < 1e-14);
  CHECK(std::abs(turned[0]) < 1e-14);
  CHECK(fall(replaced(bar_urdf, "hinge", "charnière 100%s%n")) == expected);
  CHECK(fall("\xEF\xBB\xBF<!-- generated -->\n<?xml version='1.0'?>" + bar_urdf) == expected);
  CHECK(fall(replaced(replaced(bar_urdf, "revolute", "continuous"), R"(lower="-1" upper="1")",
                      R"(lower="0" upper="0")")) == expected);
}

TEST_CASE("whatever a URDF holds acts or is named in a warning") {
  const auto warnings = [](const std::string& urdf) { return ArmScene(urdf, world).load().warnings(); };
  CHECK(warnings(bar_urdf).empty());
  CHECK(any_contains(warnings(in_hinge("<safety_controller/>")), "<safety_controller>"));
  CHECK(any_contains(warnings(in_hinge(R"(<origin xzy="1 0 0"/>)")), "`xzy` of <origin>"));
  CHECK(any_contains(warnings(with_joint("<transmission/>")), "<transmission>"));
  CHECK(any_contains(warnings(replaced(bar_urdf, "lower", R"(jerk="5" lower)")), "`jerk` of <limit>"));
  CHECK(any_contains(warnings(replaced(bar_urdf, "revolute", "continuous")), "`lower` of <limit>"));
  CHECK(any_contains(warnings(replaced(bar_urdf, R"(lower="-1" upper="1")", "")), "limits are both zero"));
  CHECK(any_contains(warnings(replaced(bar_urdf, R"(izz="0.1")", R"(izz="0.5")")), "inertia of bar"));
  CHECK(any_contains(warnings(in_bar("<collision><geometry><cone/></geometry></collision>")), "<cone>"));

  const std::string mesh = R"(<collision><geometry><mesh filename="a%20b.stl"/></geometry></collision>)";
  const std::vector<std::string> of_meshes = warnings(in_bar(mesh + mesh));
  REQUIRE(of_meshes.size() == 1);
  CHECK(contains(of_meshes[0], "a%20b.stl was not found"));
}

TEST_CASE("a missing collision mesh is an error only where it could touch something") {
  const std::string urdf =
      in_bar(R"(<collision><geometry><mesh filename="package://kit/bar.obj"/></geometry></collision>)");
  const std::string floor = "\n[plane.floor]\nnormal = [0, 1, 0]\npoint = [0, -0.2, 0]";
  check_refused(urdf, floor, {"scene.toml:3", "link 'bar'", "package://kit/bar.obj", "`shapes = []`"});
  const std::vector<std::string> without = ArmScene(urdf, "shapes = []" + floor + world).load().warnings();
  CHECK(any_contains(without, "bar.obj"));
  CHECK_FALSE(any_contains(without, "`shapes = []`"));

  // A tetrahedron with its tip at 1 m, which comes to rest on the floor.
  const ArmScene file(urdf, floor + world);
  std::filesystem::create_directory(file.urdf().parent_path() / "kit");
  std::ofstream(file.urdf().parent_path() / "kit/bar.obj")
      << "v 1 0 0\nv 0 -0.1 0\nv 0 0.1 0.1\nv 0 0.1 -0.1\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n";
  CHECK(final_value(file.load(), "arm.position")[0] == doctest::Approx(-std::asin(0.2)).epsilon(1e-6));
  const Scene planar = file.load({"world.gravity=[0, -9.8]", "floor.normal=[0, 1]", "floor.point=[0, -0.2]"});
  CHECK(final_value(planar, "arm.position")[0] == doctest::Approx(-std::asin(0.2)).epsilon(1e-6));
}

TEST_CASE("a joint's effort limits its torque, and equal limits hold it") {
  const std::string rated = replaced(bar_urdf, "lower", R"(effort="0.3" lower)"), pushed = "torque = [1.2]" + world;
  const auto speed = [&](const std::string& urdf, const std::string& limit) {
    return final_value(ArmScene(urdf, limit + "\n" + pushed).load({"world.gravity=[0, 0, 0]"}), "arm.velocity")[0];
  };
  CHECK(speed(rated, "") == doctest::Approx(0.2 * 0.3 / bar_inertia));
  CHECK(speed(replaced(rated, "revolute", "continuous"), "") == doctest::Approx(0.2 * 0.3 / bar_inertia));
  CHECK(speed(rated, "torque_limit = [inf]") == doctest::Approx(0.2 * 1.2 / bar_inertia));
  CHECK(speed(replaced(rated, "0.3", "0"), "") == doctest::Approx(0.2 * 1.2 / bar_inertia));
  CHECK(fall(replaced(bar_urdf, R"(lower="-1")", R"(lower="1")"))[0] == doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE("a link has its own axes, named points and a place that can be moved") {
  const std::string urdf = replaced(bar_urdf, R"(<origin xyz="1 0 0"/>)", R"(<origin xyz="1 0 0" rpy="0 0 0.5"/>)");
  const ArmScene file(urdf,
                      "velocity = [2]\ntip.points.pen = [0.1, 0]\nweld.origin = [2, 0]\n"
                      "[world]\ngravity = [0, 0]\nduration = 0.2\nsteps = 20");
  const Scene scene = file.load();
  CHECK(final_value(scene, "arm.tip.orientation")[0] == doctest::Approx(0.9));
  CHECK(final_value(scene, "arm.tip.angular_velocity")[0] == doctest::Approx(2));
  CHECK(relative_error(final_value(scene, "arm.tip.pen.position"),
                       {2 * std::cos(0.4) + 0.1 * std::cos(0.9), 2 * std::sin(0.4) + 0.1 * std::sin(0.9)}) < 1e-12);
  CHECK(final_value(file.load({"arm.position.hinge=0.1"}), "arm.position.hinge")[0] == doctest::Approx(0.5));
}

TEST_CASE("defaults come from the file, one number for each joint") {
  std::string urdf = replaced(crane_with_mimic("swing"), R"(<child link="hook"/>)",
                              R"(<child link="hook"/><dynamics damping="0.4" friction="0.2"/>)");
  urdf = replaced(urdf, R"(lower="-10")", R"(lower="0.25")");
  const ArmScene file(urdf, world);
  const Scene scene = file.load();
  CHECK(scene.get("arm.position") == Array{0, 0, 0.25, 0});
  CHECK(relative_error(scene.get("arm.damping"), {0, 0.9, 0, 0}) < 1e-15);
  CHECK(relative_error(scene.get("arm.joint_friction"), {0, 0.3, 0, 0}) < 1e-15);
  CHECK(scene.get("arm.armature") == Array{0, 0, 0, 0});
  CHECK(scene.get("arm.tower.inertia") == Array{0.05, 0.045, 0.012, 0.002, -0.003, 0.001});
  CHECK(file.load({"arm.limits=false"}).get("arm.position") == Array{0, 0, 0, 0});
}

TEST_CASE("a link's parameters can be set in the scene, and are saved with it") {
  const Array expected = fall(replaced(bar_urdf, R"(value="2")", R"(value="5")"));
  CHECK(simulate(ArmScene(bar_urdf, "bar.mass = 5" + world).load()).final.at("arm.position") == expected);
  const ArmScene file(bar_urdf, world);
  CHECK(simulate(file.load({"arm.bar.mass=5"})).final.at("arm.position") == expected);
  const Scratch out;
  file.load().set("arm.bar.mass", 5.0).save(out.path() / "saved.toml");
  CHECK(simulate(Scene::load(out.path() / "saved.toml")).final.at("arm.position") == expected);
}

TEST_CASE("keys that do not fit the URDF are refused") {
  check_refused(bar_urdf, "position = [1.2]", {"scene.toml:4", "'hinge'", "limits"});
  check_refused(bar_urdf, "position = [0, 0]", {"scene.toml:4", "hinge"});
  check_refused(bar_urdf, R"(joints = ["hinje"])", {"scene.toml:4", "hinje", "'hinge'"});
  check_refused(bar_urdf, R"(joints = ["hinge", "hinge"])", {"twice"});
  check_refused(bar_urdf, R"(joints = ["hinge", "weld"])", {"'weld' is fixed"});
  check_refused(crane_urdf(), R"(joints = ["slew"])", {"lacks", "'luff'"});
  check_refused(crane_with_mimic("swing"), "locked = { swing = 0 }", {"mimics 'luff'"});
  check_refused(bar_urdf, "bar.mas = 1", {"bar.mas"});
  check_refused(bar_urdf, R"(shapes = [{ link = "top", shape = "sphere", radius = 1 }])", {"'top'", "'tip'"});
  check_refused(bar_urdf, R"(shapes = [{ link = "tip", shape = "sphere" }])", {"radius"});
  check_refused(bar_urdf, R"(shapes = [{ link = "tip", shape = "sphere", radius = -1 }])", {"radius"});
  check_refused(bar_urdf, R"(shapes = [{ link = "tip", shape = "box", radius = 1 }])", {"no radius"});
  CHECK(contains(error_of([] { ArmScene(crane_urdf(), world).load({"world.gravity=[0, -9.8]"}); }), "x-y plane"));
}

TEST_CASE("a planar scene places the base, whichever way the file's frames point") {
  const std::string planar =
      "position = [0.5]\nbase_position = [1, 2]\nbase_orientation = 0.25\n[world]\nduration = 1\nsteps = 1";
  const std::string rolled =
      replaced(bar_urdf, R"(<axis xyz="0 0 1"/>)", R"(<axis xyz="0 1 0"/><origin xyz="0 0 0.3" rpy="1.5708 0 0"/>)");
  for (const std::string& urdf : {bar_urdf, rolled}) {
    const Array tip = final_value(ArmScene(urdf, planar).load(), "arm.tip.position");
    CHECK(relative_error(tip, {1 + std::cos(0.75), 2 + std::sin(0.75)}) < 1e-14);
  }
}

}  // namespace saltus::test
