// A servo on each hinge and slide of an arm or a robot, and the pattern for any model that reads the state and drives
// another:
//   drive = stiffness (target - q) - damping v + the force that holds the robot against gravity
#include <saltus/sdk.hpp>
#include <stable_step.hpp>

namespace saltus {
namespace {

template <class T>
class Servo final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(of_, "of", "the arm or the robot that it drives");
    p.add(target_, "target", {.unit = "rad or m", .help = "one number for each hinge or slide; default zero"});
    p.add(stiffness_, "stiffness", {.initial = 0, .unit = "N m/rad or N/m", .range = non_negative});
    p.add(damping_, "damping", {.initial = 0, .unit = "N m s or N s/m", .range = non_negative});
    p.option(compensates_, "gravity_compensation", "true: it also holds the weight that the robot's file gives");
  }

  void build(ModelSetup<T>& setup) override {
    if (of_.empty()) setup.fail("of", "is missing; name the arm that it drives");
    const ModelInfo robot = setup.other("of");
    robot_ = robot.id;
    springs_.resize(robot.velocity_count);
    find_joints(robot);
    if (joints_.empty()) setup.fail("of", "'" + of_ + "' has no hinges or slides to drive; name an arm or a robot");

    std::vector<std::string> names;
    for (const JointInfo& joint : robot.joints) {
      if (joint.position_count() == 1) names.push_back(joint.name);
    }
    setup.expect(target_, {joints_.size()});
    setup.set_labels(target_.pieces, names);
    for (Tensor<T>* gain : {&stiffness_, &damping_}) {
      setup.expect(*gain, {{joints_.size()}, {}});
      if (!gain->shape.empty()) setup.set_labels(*gain, names);
    }
  }

  void prepare(const Section& section) override {
    step_ = section.step();
    is_damped_ = damping_.varied || value(dot(damping_, damping_)) > 0.0;
    damped_step_ = std::numeric_limits<double>::infinity();
    for (std::size_t k = 0; k < joints_.size(); ++k) {
      springs_[joints_[k].velocity] = value(stiffness_.each(k));
      damped_step_ = std::min(damped_step_, step_of_damped_spring(value(stiffness_.each(k)), value(damping_.each(k))));
    }
  }

  void exert(Coupling<T>& coupling) override {
    weight_.reset(springs_.size());
    if (compensates_) coupling.holding_force(robot_, weight_);
    const Vector<T>& q = coupling.position(robot_);
    const Vector<T>& v = coupling.velocity(robot_);
    for (std::size_t k = 0; k < joints_.size(); ++k) {
      const std::size_t at = joints_[k].velocity;
      coupling.drive(
          robot_, at,
          stiffness_.each(k) * (target_[k] - q[joints_[k].position]) - damping_.each(k) * v[at] + weight_[at]);
      if (is_damped_) coupling.damp(robot_, at, damping_.each(k));
    }
  }

  double longest_step(Coupling<T>& state) override {
    if (damped_step_ >= step_) return damped_step_;
    double longest = std::numeric_limits<double>::infinity();
    for (std::size_t k = 0; k < joints_.size(); ++k) {
      const Block block = joints_[k].block;
      if (k > 0 && joints_[k - 1].block.first == block.first) continue;
      longest = std::min(
          longest, longest_stable_step(state, robot_, block, std::span(springs_).subspan(block.first, block.count)));
    }
    return std::max(damped_step_, longest);
  }

 private:
  /// Of a model that declares no joints, each number of a plain vector of positions counts as one.
  void find_joints(const ModelInfo& robot) {
    std::ranges::copy_if(robot.joints, std::back_inserter(joints_),
                         [](const JointInfo& joint) { return joint.position_count() == 1; });
    const std::size_t size = robot.velocity_count;
    if (!robot.joints.empty() || robot.state_probes.size() != 2 ||
        robot.state_probes[0].quantity.shape_in_time != Extents{size})
      return;
    for (std::size_t k = 0; k < size; ++k) joints_.push_back({.position = k, .velocity = k, .block = {0, size}});
  }

  std::string of_;
  Signal<T> target_;
  Tensor<T> stiffness_, damping_;
  bool compensates_ = false;

  std::size_t robot_ = 0;
  std::vector<JointInfo> joints_;
  std::vector<double> springs_;  ///< The stiffness on each of the robot's velocities.
  bool is_damped_ = false;
  double step_ = 0, damped_step_ = 0;
  Vector<T> weight_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Servo, "pd", "a servo on each hinge and slide of an arm or a robot, with gravity compensation");
