// What is read from a robot's file, what is refused, and the keys that refer to it.
#include <saltus/recording.hpp>

#include "mjcf_scene.hpp"

namespace saltus::test {
namespace {

const std::string pendulum = R"(<worldbody><site name="top" pos="0 0 1"/>
<body name="bob"><joint name="swing" axis="0 1 0" range="-60 60"/><geom size="0.1" pos="0.3 0 0"/><site name="low" pos="0.3 0 0"/></body>
</worldbody>
)";

void check_refused(const std::string& mjcf, const std::vector<std::string>& words,
                   const std::vector<std::string>& overrides = {}) {
  const MjcfScene file(mjcf);
  const std::string message = error_of([&] { simulate(file.load(overrides)); });
  for (const std::string& word : words) CHECK_MESSAGE(contains(message, word), word, " is not in: ", message);
}

}  // namespace

TEST_CASE("what would change the motion is refused by its name in MJCF") {
  const std::vector<std::pair<std::string, std::string>> features{
      {"muscle", R"(<actuator><muscle joint="swing" lengthrange="-1 1"/></actuator>)"},
      {"intvelocity", R"(<actuator><intvelocity joint="swing" actrange="-1 1"/></actuator>)"},
      {"cylinder", R"(<actuator><cylinder joint="swing"/></actuator>)"},
      {"timeconst", R"(<actuator><position joint="swing" timeconst="0.1"/></actuator>)"},
      {"site", R"(<actuator><motor site="low"/></actuator>)"},
      {"adhesion", R"(<actuator><adhesion body="bob" ctrlrange="0 1"/></actuator>)"},
      {"spatial", R"(<tendon><spatial stiffness="1"><site site="top"/><site site="low"/></spatial></tendon>)"},
      {"armature", R"(<tendon><fixed armature="1"><joint joint="swing" coef="1"/></fixed></tendon>)"},
      {"density", R"(<option density="1000"/>)"},
      {"viscosity", R"(<option viscosity="0.1"/>)"},
      {"hfield",
       R"(<asset><hfield name="h" nrow="2" ncol="2" size="1 1 1 1"/></asset><worldbody><geom type="hfield" hfield="h"/></worldbody>)"},
      {"flex",
       R"(<worldbody><flexcomp name="f" type="grid" count="2 2 1" spacing="1 1 1" dim="2"><edge equality="true"/></flexcomp></worldbody>)"}};
  for (const auto& [name, xml] : features) check_refused(pendulum + xml, {"robot.xml", '`' + name + '`'});
  check_refused(pendulum + features[0].second, {"line 5"});
  // A tendon that is only drawn changes nothing.
  CHECK(error_of([] {
          MjcfScene(pendulum + R"(<tendon><spatial><site site="top"/><site site="low"/></spatial></tendon>)").load();
        }).empty());
}

TEST_CASE("a broken MJCF file gets its name, its line and the cause") {
  check_refused(replaced(pendulum, "axis=", "axes="), {"robot.xml", "line 3", "axes"});
  check_refused(replaced(pendulum, R"(size="0.1")", R"(size="-0.1")"), {"robot.xml", "line 3", "size"});
  check_refused(replaced(pendulum, "</body>", ""), {"robot.xml", "XML"});
  check_refused(R"(<include file="gone.xml"/>)", {"robot.xml", "gone.xml"});
  check_refused(R"(<asset><mesh file="gone.stl"/></asset><worldbody><geom type="mesh" mesh="gone"/></worldbody>)",
                {R"(robot.xml:2: <mesh file="gone.stl">)", "gone.stl does not exist", "meshdir"});
}

TEST_CASE("a missing mesh is named by its line in the included file that has it") {
  const MjcfScene robot(R"(<include file="parts.xml"/><worldbody><geom type="mesh" mesh="gone"/></worldbody>)");
  robot.folder().write("parts.xml", "<mujoco><asset>\n\n<mesh file='gone.stl'/></asset></mujoco>");
  CHECK_THROWS_WITH(robot.load(), doctest::Contains(R"(parts.xml:3: <mesh file="gone.stl">)"));
}

TEST_CASE("keys that do not fit the robot are refused") {
  check_refused(pendulum, {"robot.keyframe", "home"}, {"robot.keyframe=home"});
  check_refused(pendulum, {"robot.control", "no actuators"}, {"robot.control=[1]"});
  check_refused(pendulum, {"planar"}, {"world.gravity=[0, -9.8]", "robot.base_position=[0, 0]"});
  check_refused(pendulum, {"must divide"}, {"world.step=0.3"});
  CHECK(contains(error_of([] { creature({"robot.position=[0, 0]"}); }), "root (7 numbers)"));
  CHECK(contains(error_of([] { simulate(creature({"robot.position.wag=[0, 0, 0, 0]"})); }), "'wag'"));
  CHECK(contains(error_of([] { creature({"robot.position.kne=1"}); }), "'knee'"));
  CHECK(contains(error_of([] { creature({"robot.locked.knee=0"}); }), "lock both"));
}

TEST_CASE("the file gives gravity and the step where the scene does not") {
  CHECK(creature().get("world.gravity") == Array{0.3, -0.2, -9});
  CHECK(creature({"world.gravity=[0, 0, -1]"}).get("world.gravity") == Array{0, 0, -1});
  CHECK(creature({"world.duration=0.01"}).steps() == 3);
  CHECK(creature({"world.steps=7", "world.step=0.01"}).steps() == 10);
  CHECK(creature({"world.step=0.01"}).configure("world.steps", "7").steps() == 7);
}

TEST_CASE("joints and actuators index their vectors by name") {
  const Scene scene = creature({"robot.position.knee=0.25", "robot.control.puller=0.75", "robot.damping=0.5"});
  CHECK(scene.get("robot.position.14") == Array(0.25));
  CHECK(scene.get("robot.control") == Array{0.1, 0.2, 0.05, 0.75, -0.5, 0.3});
  CHECK(scene.get("robot.velocity.wag") == Array{0.7, 1.1, -0.4});
  CHECK(scene.describe("robot.position.wag").layout == Layout::quaternion);
  CHECK(scene.describe("robot.position").components()[14] == "robot.position.14");
}

TEST_CASE("one number for all joints leaves out the free ones") {
  const MjcfScene file(
      R"(<option gravity="0 0 0"/><worldbody><body><freejoint/><geom size="0.1"/></body></worldbody>)");
  const std::string thrown = "robot.velocity=[1, 0, 0, 0, 0, 0]";
  CHECK(final_value(file.load({thrown, "robot.damping=5"}), "robot.velocity.0")[0] == 1);
  CHECK(final_value(file.load({thrown, "robot.damping=[5, 0, 0, 0, 0, 0]"}), "robot.velocity.0")[0] < 0.6);
}

TEST_CASE("a scene made from a robot's file is saved, and replays") {
  const Scratch out;
  const Scene scene = creature({"robot.shin.mass=2", "robot.torque_limit=inf"});
  scene.save(out.path() / "saved.toml");
  CHECK(simulate(Scene::load(out.path() / "saved.toml")).final == simulate(scene).final);
}

TEST_CASE("a recording of positions alone gives the velocities of free and ball joints") {
  const Scene scene = creature({"world.duration=0.002", "world.steps=4"});
  const Trajectory rows = simulate(scene, {.rows = 5, .paths = {"robot.position"}}).trajectory;
  const Scene following = creature({"robot.velocity.root=[0, 0, 0, 0, 0, 0]"})
                              .following({.name = "log", .time = rows.time, .values = rows.values});
  CHECK(relative_error(following.get("robot.velocity"), scene.get("robot.velocity")) < 1e-3);
}

}  // namespace saltus::test
