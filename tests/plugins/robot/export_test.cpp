// An exported MJCF file, as MuJoCo reads it.
#include <mujoco/mujoco.h>

#include <saltus/export.hpp>

#include "mjcf_scene.hpp"

namespace saltus::test {
namespace {

struct InMujoco {
  explicit InMujoco(const Scene& scene)
      : exported(export_robot(scene, file, {RobotFormat::mjcf})),
        model(mj_loadXML(file.c_str(), nullptr, nullptr, 0), mj_deleteModel) {
    REQUIRE(model != nullptr);
  }

  Scratch folder;
  std::filesystem::path file = folder.path() / "new.xml";
  Exported exported;
  std::shared_ptr<mjModel> model;
};

Array numbers(const mjtNum* first, mjtSize count) { return std::vector<double>(first, first + count); }

const std::string pendulum = R"(<worldbody>
  <geom name="floor" type="plane" size="1 1 1" friction="0.8 0.02 0.003"/>
  <body name="upper" pos="0 0 1">
    <joint name="shoulder" axis="0 1 0"/>
    <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
    <body name="fore" pos="0.3 0 0">
      <inertial pos="0.1 0 0" mass="7" diaginertia="0.01 0.02 0.025" euler="0 30 0"/>
      <joint name="elbow" axis="0 1 0"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0.2 0 0"/>
    </body>
  </body>
</worldbody>)";

}  // namespace

TEST_CASE("MuJoCo moves an exported robot as the scene does") {
  Scene scene = creature({"robot.trunk.mass=5", "robot.shin.center_of_mass=[0.01, 0.02, -0.08]",
                          "robot.tail.inertia=[0.02, 0.03, 0.04, 0.001, -0.002, 0.003]", "robot.damping.knee=0.4",
                          "robot.armature.wag=[0.03, 0.03, 0.03]", "integrator.type=rk4", "world.steps=400"});
  const InMujoco theirs(scene);
  CHECK(theirs.exported.written.size() == 5);
  CHECK(theirs.exported.warnings.empty());
  mjModel* model = theirs.model.get();
  model->opt.integrator = mjINT_RK4;
  model->opt.timestep = 0.1 / 400;
  const std::shared_ptr<mjData> data(mj_makeData(model), mj_deleteData);
  mj_resetDataKeyframe(model, data.get(), 0);
  for (int step = 0; step < 400; ++step) mj_step(model, data.get());
  const Array velocity = numbers(data->qvel, model->nv);
  CHECK(relative_error(simulate(scene).final.at("robot.velocity"), velocity) < 1e-5);
  CHECK(relative_error(simulate(creature()).final.at("robot.velocity"), velocity) > 0.01);
}

TEST_CASE("an MJCF export changes nothing else") {
  const MjcfScene robot("<!-- kept -->\n" + pendulum);
  const std::string original = contents_of(robot.folder().path() / "robot.xml");
  CHECK(contents_of(InMujoco(robot.load()).file) == original);
  CHECK(contents_of(InMujoco(robot.load({"robot.fore.mass=7.5"})).file) ==
        replaced(original, R"(mass="7")", R"(mass="7.5")"));
}

TEST_CASE("the compiler's settings do not override exported masses") {
  for (const std::string compiler : {"", R"(settotalmass="3")", R"(inertiafromgeom="true")"}) {
    CAPTURE(compiler);
    const MjcfScene robot("<compiler " + compiler + "/>" + pendulum);
    const Scene scene = robot.load({"robot.upper.mass=4"});
    const InMujoco theirs(scene);
    CHECK(relative_error(numbers(theirs.model->body_mass, 3), {0, 4, scene.get("robot.fore.mass")[0]}) < 1e-14);
    const Scene again = Scene::load(theirs.file);
    for (const char* path : {"robot.upper.inertia", "robot.fore.inertia", "robot.fore.center_of_mass"})
      CHECK(relative_error(again.get(path), scene.get(path)) < 1e-6);
  }
}

TEST_CASE("an export takes in included files, and still finds the meshes from another folder") {
  const MjcfScene robot(R"(<include file="parts.xml"/><asset><mesh name="wedge" file="wedge.obj"/></asset>
    <worldbody><geom type="mesh" mesh="wedge" pos="3 0 0"/></worldbody>)");
  robot.folder().write("parts.xml", "<mujoco>" + pendulum + "</mujoco>");
  robot.folder().write("wedge.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
  const Scene scene = robot.load({"robot.joint_friction=[0.1, 0.2]", "contact.friction=0.3"});
  const InMujoco theirs(scene);
  CHECK(theirs.model->nmesh == 1);
  CHECK(numbers(theirs.model->dof_frictionloss, 2) == Array{0.1, 0.2});
  CHECK(numbers(theirs.model->geom_friction, 3) == Array{0.3, 0.02, 0.003});
  CHECK(contains(error_of([&] { export_robot(scene, robot.folder().path() / "parts.xml", {RobotFormat::mjcf}); }),
                 "not overwritten"));
}

TEST_CASE("an MJCF export names what a joint cannot hold") {
  CHECK(any_contains(InMujoco(creature({"robot.damping.wag=[1, 2, 3]"})).exported.warnings, "robot.damping"));
}

}  // namespace saltus::test
