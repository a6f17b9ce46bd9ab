// Motion without contact, against MuJoCo and against conservation laws, and its gradients.
#include <mujoco/mujoco.h>

#include <algorithm>
#include <random>

#include "mjcf_scene.hpp"

namespace saltus::test {
namespace {

Array numbers(const mjtNum* first, mjtSize count) { return std::vector<double>(first, first + count); }

struct Mujoco {
  std::shared_ptr<mjModel> model{
      mj_loadXML(source_file("tests/plugins/robot/creature.xml").c_str(), nullptr, nullptr, 0), mj_deleteModel};
  std::shared_ptr<mjData> data{mj_makeData(model.get()), mj_deleteData};

  /// Puts MuJoCo and the scene in the same random state.
  void scatter(Scene& scene, unsigned seed) const {
    std::mt19937 random(seed);
    const auto draw = [&](const char* path, mjtNum* to, mjtSize count) {
      std::generate_n(to, count, [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); });
      scene.set(path, numbers(to, count));
    };
    draw("robot.position", data->qpos, model->nq);
    draw("robot.velocity", data->qvel, model->nv);
    draw("robot.control", data->ctrl, model->nu);
    draw("robot.torque", data->qfrc_applied, model->nv);
    mj_normalizeQuat(model.get(), data->qpos);
    mj_forward(model.get(), data.get());
  }
};

Array first_value(const Scene& scene, const std::string& path) {
  const Array rows = simulate(scene, {.rows = 2, .paths = {path}}).trajectory.values.at(path);
  return std::vector<double>(rows.data.begin(), rows.data.begin() + static_cast<std::ptrdiff_t>(rows.size() / 2));
}

const std::vector<std::string> losses{
    "loss.nose={ type = 'target', of = 'robot.nose.position', value = [1, 2, 3] }",
    "loss.tail={ type = 'linear', of = 'robot.body3.velocity', value = [1, -2, 1] }",
    "loss.shin={ type = 'linear', of = 'robot.shin.orientation', value = [1, 2, -1, 3] }",
    "loss.cart={ type = 'linear', of = 'robot.cart.angular_velocity', value = [1, 1, 1] }",
    "loss.stone={ type = 'target', of = 'robot.position.toss', value = [1, 0, 0, 0, 1, 0, 1] }"};

}  // namespace

TEST_CASE("accelerations are MuJoCo's") {
  const Mujoco mujoco;
  Scene scene = creature({"integrator.type=euler", "world.duration=0.001", "world.steps=1"});
  for (unsigned seed = 0; seed < 20; ++seed) {
    mujoco.scatter(scene, seed);
    Array acceleration = simulate(scene).final.at("robot.velocity");
    for (std::size_t k = 0; k < acceleration.size(); ++k)
      acceleration[k] = (acceleration[k] - mujoco.data->qvel[k]) / 0.001;
    CHECK(relative_error(acceleration, numbers(mujoco.data->qacc, mujoco.model->nv)) < 1e-11);
  }
}

TEST_CASE("bodies and sites are where MuJoCo has them, and move as there") {
  const Mujoco mujoco;
  Scene scene = creature({"world.duration=0.001"});
  mujoco.scatter(scene, 1);
  const mjData& data = *mujoco.data;
  for (const std::string name : {"trunk", "tail", "thigh", "shin", "post", "cart", "stone", "nose"}) {
    CAPTURE(name);
    const bool is_site = name == "nose";
    const std::ptrdiff_t id = mj_name2id(mujoco.model.get(), is_site ? mjOBJ_SITE : mjOBJ_BODY, name.c_str());
    const auto ours = [&](const char* key) { return first_value(scene, "robot." + name + '.' + key); };
    std::array<mjtNum, 9> matrix{}, twist{};
    mju_quat2Mat(matrix.data(), ours("orientation").data.data());
    mj_objectVelocity(mujoco.model.get(), &data, is_site ? mjOBJ_SITE : mjOBJ_XBODY, static_cast<int>(id), twist.data(),
                      0);
    CHECK(relative_error(ours("position"), numbers((is_site ? data.site_xpos : data.xpos) + 3 * id, 3)) < 1e-13);
    CHECK(relative_error(numbers(matrix.data(), 9), numbers((is_site ? data.site_xmat : data.xmat) + 9 * id, 9)) <
          1e-13);
    CHECK(relative_error(ours("angular_velocity"), numbers(twist.data(), 3)) < 1e-13);
    CHECK(relative_error(ours("velocity"), numbers(twist.data() + 3, 3)) < 1e-13);
  }
  CHECK(relative_error(first_value(scene, "robot.center_of_mass"), numbers(data.subtree_com, 3)) < 1e-13);
}

TEST_CASE("from a keyframe a robot moves as in MuJoCo") {
  const Mujoco mujoco;
  mujoco.model->opt.integrator = mjINT_RK4;
  mujoco.model->opt.timestep = 1e-4;
  mj_resetDataKeyframe(mujoco.model.get(), mujoco.data.get(), 0);
  for (int step = 0; step < 1000; ++step) mj_step(mujoco.model.get(), mujoco.data.get());
  const Array expected = numbers(mujoco.data->qpos, mujoco.model->nq);
  CHECK(relative_error(final_value(creature({"integrator.type=rk4", "world.step=5e-4"}), "robot.position"), expected) <
        1e-7);
  // The default integrator is of second order, with ball joints and implicit damping too.
  const double coarse = relative_error(final_value(creature({"world.step=0.001"}), "robot.position"), expected);
  const double fine = relative_error(final_value(creature({"world.step=0.00025"}), "robot.position"), expected);
  CHECK(coarse / fine == doctest::Approx(16).epsilon(0.05));
  CHECK(creature().steps() == 25);
}

TEST_CASE("each parameter of a robot has the same gradient in all modes") {
  const std::vector<std::string> paths{
      "robot.position",      "robot.velocity",         "robot.control",      "robot.torque",
      "robot.damping.knee",  "robot.armature",         "robot.tail.mass",    "robot.thigh.center_of_mass",
      "robot.trunk.inertia", "robot.body3.mass",       "robot.pitch.origin", "robot.wag.origin",
      "robot.rail.origin",   "robot.base_orientation", "world.gravity"};
  const Scene scene = creature(losses);
  const Values forward = gradient(scene, paths, {.mode = Mode::forward}).gradient;
  const Values finite = gradient(scene, paths, {.mode = Mode::finite}).gradient;
  for (const std::string& path : paths) {
    CAPTURE(path);
    CHECK(relative_error(finite.at(path), forward.at(path)) < 1e-4);
    // One at a time, since which block nodes run depends on what is varied.
    CHECK(relative_error(gradient(scene, {path}, {.mode = Mode::reverse}).gradient.at(path), forward.at(path)) < 1e-10);
  }
}

TEST_CASE("a robot far from the origin loses no digits") {
  const std::string urdf = crane_with_mimic("swing");
  const auto spin_after = [&](const char* x) {
    const Scratch folder;
    return final_value(
        Scene::load(folder.write("crane.urdf", urdf), {{"world.duration=0.1", std::string("robot.position.0=") + x,
                                                        "robot.velocity=[0, 0, 0, 1, 2, 3, 1, -1, 0.5, 2]"}}),
        "robot.velocity");
  };
  CHECK(relative_error(spin_after("1e6"), spin_after("0")) < 1e-14);
}

TEST_CASE("a URDF with a free root keeps its momentum and its energy") {
  const Scratch folder;
  for (const std::string& urdf : {crane_urdf(), crane_with_mimic("balance")}) {
    Scene scene =
        Scene::load(folder.write("crane.urdf", urdf),
                    {{"world.duration=0.4", "world.gravity=[0, 0, 0]", "integrator.type=rk4", "robot.damping=0"}});
    scene.set("robot.velocity", Array::filled(scene.get("robot.velocity").shape, 0.8));
    const Values rows =
        simulate(scene, {.rows = 3, .paths = {"world.energy", "robot.center_of_mass"}}).trajectory.values;
    CHECK(relative_error(rows.at("world.energy")[2], rows.at("world.energy")[0]) < 1e-9);
    const Array& center = rows.at("robot.center_of_mass");
    for (std::size_t k = 0; k < 3; ++k)
      CHECK(center[k] + center[6 + k] == doctest::Approx(2 * center[3 + k]).epsilon(1e-9));
  }
}

TEST_CASE("a servo drives a robot's hinges and slides, and leaves its free joints alone") {
  const MjcfScene file(R"(<option gravity="0 0 0"/><worldbody><body><freejoint/><geom size="0.2"/>
    <body><joint name="neck" axis="0 0 1"/><geom size="0.1"/></body></body></worldbody>)",
                       "[world]\nduration = 2\n[model.servo]\ntype = 'pd'\nof = 'robot'\nstiffness = 2\ndamping = 0.4");
  const Scene scene = file.load({"servo.target.neck=0.33"});
  CHECK(final_value(scene, "robot.position.neck")[0] == doctest::Approx(0.33).epsilon(1e-4));
  // Their inertias are as 32 to 1, and nothing turns the two together.
  CHECK(2 * std::asin(final_value(scene, "robot.position")[6]) == doctest::Approx(-0.01).epsilon(1e-3));
}

}  // namespace saltus::test
