// Contact laws on a robot's foot, and MuJoCo's law against MuJoCo.
#include <mujoco/mujoco.h>

#include "mjcf_scene.hpp"

namespace saltus::test {
namespace {

constexpr const char* ball = R"(
  <worldbody><geom type="plane" size="1 1 1"/><body pos="0 0 0.5"><freejoint/><geom size="0.1"/></body></worldbody>)";

/// It stands on a long foot, and springs keep its leg from folding.
constexpr const char* hopper = R"(
  <default><joint axis="0 1 0" armature="0.1"/><geom type="capsule" size="0.04"/></default>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body name="torso" pos="0 0 0.9">
      <joint type="slide" axis="1 0 0" armature="0"/><joint type="slide" axis="0 0 1" armature="0"/><joint armature="0"/>
      <geom fromto="0 0 0 0 0 0.3"/>
      <body><joint stiffness="60" damping="2"/><geom fromto="0 0 0 0.1 0 -0.4"/>
        <body pos="0.1 0 -0.4"><joint stiffness="80" damping="2"/><geom fromto="0 0 0 -0.1 0 -0.4"/>
          <body name="foot" pos="-0.1 0 -0.4"><joint stiffness="150" damping="2"/><geom fromto="-0.15 0 0 0.2 0 0"/></body>
        </body>
      </body>
    </body>
  </worldbody>)";

TEST_CASE("under its law a dropped ball and a standing hopper follow MuJoCo") {
  for (const char* robot : {ball, hopper}) {
    for (const std::string cone : {"elliptic", "pyramidal"}) {
      const MjcfScene file(fmt::format("<option cone='{}' integrator='RK4' timestep='0.0005'/>{}", cone, robot),
                           "[world]\nduration = 1\n[contact]\ntype = 'mujoco'\nmujoco.cone = '" + cone + "'");
      const Array ours =
          simulate(file.load(), {.rows = 2001, .paths = {"robot.position"}}).trajectory.values.at("robot.position");
      const std::shared_ptr<mjModel> model(
          mj_loadXML((file.folder().path() / "robot.xml").c_str(), nullptr, nullptr, 0), mj_deleteModel);
      const std::shared_ptr<mjData> data(mj_makeData(model.get()), mj_deleteData);
      double worst = 0;
      for (std::size_t at = 0; at < ours.size(); mj_step(model.get(), data.get())) {
        for (int k = 0; k < model->nq; ++k) worst = std::max(worst, std::abs(ours[at++] - data->qpos[k]));
      }
      CAPTURE(cone);
      CHECK(worst < 0.01 * (robot == ball ? 0.5 : 0.9));  // Of the height, in metres and radians alike.
    }
  }
}

TEST_CASE("a soft foot's gradient at an ordinary step is that of a fine one") {
  for (const std::string law : {"hertz", "lugre"}) {
    const MjcfScene file(hopper, R"(velocity = [0.3, -0.2, 0, 0, 0, 0]
      [world]
      duration = 0.3
      steps = 300
      [pair.sole]
      between = ["robot.foot"]
      friction = 0.05
      law = ")" + law + R"("
      [loss.place]
      type = "linear"
      of = "robot.torso.position"
      value = [1, 0, 1])");
    const auto at = [&](const char* steps) {
      return gradient(file.load({steps}), {"robot.velocity"}).gradient.at("robot.velocity");
    };
    CAPTURE(law);
    CHECK(relative_error(at("world.steps=300"), at("world.steps=6000")) < 1e-3);
  }
}

}  // namespace
}  // namespace saltus::test
