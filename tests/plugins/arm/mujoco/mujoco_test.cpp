// The arm against MuJoCo, which reads the same URDF with its own parser.
#include <fmt/ranges.h>
#include <mujoco/mujoco.h>

#include <array>
#include <memory>

#include "../robots.hpp"

namespace saltus::test {
namespace {

constexpr std::size_t joints = 5;
using Numbers = std::array<double, joints>;
constexpr std::array<const char*, joints> names{"slew", "luff", "travel", "swing", "balance"};
constexpr Numbers position{0.3, -0.5, 0.1, 0.8, -0.4}, velocity{1.2, -0.7, 0.4, 2.0, 1.5};
constexpr Numbers torque{0.5, -3, 1, 0.1, 0.7}, damping{0.2, 0.1, 0.5, 0.01, 0.05}, armature{0.03, 0.02, 0.1, 0, 0.01};

template <class Range>
std::string list(const Range& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

/// MuJoCo 3.12 drops the turn of an inertial frame in a URDF, so both engines get the crane without any.
std::string unturned(std::string urdf) {
  for (const char* turn : {R"( rpy="0.3 -0.4 0.2")", R"( rpy="0 0.7 0")", R"( rpy="0.5 0 0")"})
    urdf = replaced(urdf, turn, "");
  return urdf;
}

class Mujoco {
 public:
  Mujoco() {
    const Scratch folder;
    const auto file = folder.write("crane.urdf", replaced(unturned(crane_urdf()), "<link",
                                                          R"(<mujoco><compiler fusestatic="false"/></mujoco><link)"));
    std::array<char, 500> error{};
    model_.reset(mj_loadXML(file.c_str(), nullptr, error.data(), error.size()));
    REQUIRE_MESSAGE(model_, error.data());
    model_->opt.integrator = mjINT_RK4;
    model_->opt.timestep = 0.002;
    model_->opt.enableflags |= mjENBL_ENERGY;
    data_.reset(mj_makeData(model_.get()));
    for (std::size_t k = 0; k < joints; ++k) dof_[k] = mj_name2id(model_.get(), mjOBJ_JOINT, names[k]);
  }

  void add_losses_and_rotors() {
    write(model_->dof_damping, damping);
    write(model_->dof_armature, armature);
  }

  void run(const Numbers& q, const Numbers& v, const Numbers& force, int steps) {
    write(data_->qpos, q);
    write(data_->qvel, v);
    write(data_->qfrc_applied, force);
    for (int step = 0; step < steps; ++step) mj_step(model_.get(), data_.get());
    mj_forward(model_.get(), data_.get());
  }

  Array joint_positions() const { return read(data_->qpos); }
  Array bias() const { return read(data_->qfrc_bias); }
  Array link_position(const char* link) const { return point(data_->xpos, link); }
  Array center_of_mass() const { return point(data_->subtree_com, "base"); }
  double energy() const { return data_->energy[0] + data_->energy[1]; }
  double mass(std::size_t row, std::size_t column) const {
    std::array<double, joints * joints> matrix{};
    mj_fullM(model_.get(), data_.get(), matrix.data());
    return matrix[dof_[row] * joints + dof_[column]];
  }

 private:
  void write(double* to, const Numbers& numbers) const {
    for (std::size_t k = 0; k < joints; ++k) to[dof_[k]] = numbers[k];
  }
  Array read(const double* from) const {
    return {from[dof_[0]], from[dof_[1]], from[dof_[2]], from[dof_[3]], from[dof_[4]]};
  }
  Array point(const double* points, const char* link) const {
    const double* p = points + 3 * mj_name2id(model_.get(), mjOBJ_BODY, link);
    return {p[0], p[1], p[2]};
  }

  std::unique_ptr<mjModel, decltype(&mj_deleteModel)> model_{nullptr, mj_deleteModel};
  std::unique_ptr<mjData, decltype(&mj_deleteData)> data_{nullptr, mj_deleteData};
  std::array<int, joints> dof_{};
};

/// MuJoCo turns an inertia into principal axes by an iteration that stops at about this accuracy.
constexpr double tolerance = 1e-6;

/// Requires G^T (M G a + c) = 0 of our unforced acceleration a, where MuJoCo's joints are G q + offset.
void check_reduced(const std::string& urdf, const std::string& keys, const std::vector<Numbers>& columns,
                   const Numbers& offset, bool simplified) {
  const std::vector<double> q(position.begin(), position.begin() + columns.size());
  const std::vector<double> v(velocity.begin(), velocity.begin() + columns.size());
  const ArmScene file(
      unturned(urdf),
      fmt::format("{}\nposition = {}\nvelocity = {}\nsimplified = {}\n[world]\ngravity = [0, 0, -9.81]\n"
                  "duration = 0.01\nsteps = 1\n[integrator]\ntype = \"euler\"",
                  keys, list(q), list(v), simplified));
  const Array next = simulate(file.load()).final.at("arm.velocity");

  Numbers full_q = offset, full_v{};
  for (std::size_t k = 0; k < q.size(); ++k) {
    for (std::size_t i = 0; i < joints; ++i) {
      full_q[i] += columns[k][i] * q[k];
      full_v[i] += simplified ? 0.0 : columns[k][i] * v[k];
    }
  }
  Mujoco mujoco;
  mujoco.run(full_q, full_v, {}, 0);
  Array inertial = Array::filled({q.size()}, 0.0), driving = inertial;
  for (std::size_t row = 0; row < q.size(); ++row) {
    for (std::size_t i = 0; i < joints; ++i) {
      driving[row] -= columns[row][i] * mujoco.bias()[i];
      for (std::size_t k = 0; k < q.size(); ++k) {
        if (simplified && k != row) continue;
        for (std::size_t j = 0; j < joints; ++j)
          inertial[row] += columns[row][i] * mujoco.mass(i, j) * columns[k][j] * (next[k] - v[k]) / 0.01;
      }
    }
  }
  CHECK(relative_error(inertial, driving) < tolerance);
}

}  // namespace

TEST_CASE("a driven tree moves as in MuJoCo, and has its gradient") {
  const ArmScene file(unturned(crane_urdf()),
                      fmt::format(R"(position = {}
velocity = {}
torque = {}
damping = {}
armature = {}
[world]
gravity = [0, 0, -9.81]
duration = 0.4
steps = 200
[integrator]
type = "rk4"
[loss.height]
type = "linear"
of = "arm.hook.position"
value = [0, 0, 1])",
                                  list(position), list(velocity), list(torque), list(damping), list(armature)));
  const Scene scene = file.load();
  Mujoco mujoco;
  mujoco.add_losses_and_rotors();
  mujoco.run(position, velocity, torque, 0);
  const double first_energy = mujoco.energy();
  mujoco.run(position, velocity, torque, 200);

  CHECK(relative_error(final_value(scene, "arm.position"), mujoco.joint_positions()) < tolerance);
  for (const char* link : {"tower", "bracket", "hook", "ballast"}) {
    CHECK(relative_error(final_value(scene, fmt::format("arm.{}.position", link)), mujoco.link_position(link)) <
          tolerance);
  }
  CHECK(relative_error(final_value(scene, "arm.center_of_mass"), mujoco.center_of_mass()) < tolerance);
  const Array energy = simulate(scene, {.rows = 2, .paths = {"world.energy"}}).trajectory.values.at("world.energy");
  CHECK(relative_error(energy[1] - energy[0], mujoco.energy() - first_energy) < 10 * tolerance);

  const std::vector<std::string> paths{"arm.position", "arm.velocity", "arm.torque"};
  const Values ours = gradient(scene, paths, {.mode = Mode::reverse}).gradient;
  for (std::size_t input = 0; input < paths.size(); ++input) {
    Array derivatives = Array::filled({joints}, 0.0);
    for (std::size_t k = 0; k < joints; ++k) {
      for (const double step : {1e-5, -1e-5}) {
        std::array<Numbers, 3> inputs{position, velocity, torque};
        inputs[input][k] += step;
        mujoco.run(inputs[0], inputs[1], inputs[2], 200);
        derivatives[k] += mujoco.link_position("hook")[2] / (2 * step);
      }
    }
    CHECK_MESSAGE(relative_error(ours.at(paths[input]), derivatives) < 10 * tolerance, paths[input]);
  }
}

TEST_CASE("mimic and locked joints, full and simplified, obey MuJoCo's equations of motion") {
  const Numbers slew{1}, luff{0, 1}, travel{0, 0, 1}, swing{0, 0, 0, 1}, balance{0, 0, 0, 0, 1};
  for (const bool simplified : {false, true}) {
    CAPTURE(simplified);
    check_reduced(crane_urdf(), "", {slew, luff, travel, swing, balance}, {}, simplified);
    check_reduced(crane_urdf(), R"(joints = ["swing", "balance", "slew", "travel", "luff"])",
                  {swing, balance, slew, travel, luff}, {}, simplified);
    check_reduced(crane_with_mimic("balance"), "", {slew, {0, 1, 0, 0, -1.5}, travel, swing}, {0, 0, 0, 0, 0.2},
                  simplified);
    check_reduced(crane_with_mimic("swing"), "", {slew, {0, 1, 0, -1.5}, travel, balance}, {0, 0, 0, 0.2}, simplified);
    check_reduced(crane_with_mimic("swing"), "locked = { luff = 0.4, travel = -0.1 }", {slew, balance},
                  {0, 0.4, -0.1, -0.4}, simplified);
  }
}

}  // namespace saltus::test
