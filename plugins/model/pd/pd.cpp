// A servo on each joint of an arm, and the pattern for any model that reads the state and drives another:
//   drive = stiffness (target - q) - damping v + the force that holds the arm against gravity
#include <saltus/sdk.hpp>
#include <stable_step.hpp>

namespace saltus {
namespace {

template <class T>
class Servo final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(of_, "of", "the arm that it drives");
    p.add(target_, "target", {.unit = "rad or m", .help = "one number for each joint; default zero"});
    p.add(stiffness_, "stiffness", {.initial = 0, .unit = "N m/rad or N/m", .range = non_negative});
    p.add(damping_, "damping", {.initial = 0, .unit = "N m s or N s/m", .range = non_negative});
    p.option(compensates_, "gravity_compensation", "true: it also holds the arm's weight");
  }

  void build(ModelSetup<T>& setup) override {
    if (of_.empty()) setup.fail("of", "is missing; name the arm that it drives");
    const ModelInfo arm = setup.other("of");
    arm_ = arm.id;
    size_ = arm.velocity_count;
    if (arm.state_probes.size() != 2 || arm.state_probes[0].quantity.shape_in_time != Extents{size_}) {
      setup.fail("of", "'" + of_ + "' has no joints to drive; name an arm");
    }
    setup.expect(target_, {size_});
    setup.expect(stiffness_, {{size_}, {}});
    setup.expect(damping_, {{size_}, {}});
  }

  void prepare(const Section& section) override {
    step_ = section.step();
    is_damped_ = damping_.varied || value(dot(damping_, damping_)) > 0.0;
    damped_step_ = std::numeric_limits<double>::infinity();
    for (std::size_t k = 0; k < size_; ++k)
      damped_step_ = std::min(damped_step_, step_of_damped_spring(value(stiffness_.each(k)), value(damping_.each(k))));
  }

  void exert(Coupling<T>& coupling) override {
    weight_.reset(size_);
    if (compensates_) coupling.holding_force(arm_, weight_);
    const Vector<T>& q = coupling.position(arm_);
    const Vector<T>& v = coupling.velocity(arm_);
    for (std::size_t k = 0; k < size_; ++k) {
      coupling.drive(arm_, k, stiffness_.each(k) * (target_[k] - q[k]) - damping_.each(k) * v[k] + weight_[k]);
      if (is_damped_) coupling.damp(arm_, k, damping_.each(k));
    }
  }

  double longest_step(Coupling<T>& state) override {
    if (damped_step_ >= step_) return damped_step_;
    return std::max(damped_step_, longest_stable_step(state, arm_, size_, stiffness_));
  }

 private:
  std::string of_;
  Signal<T> target_;
  Tensor<T> stiffness_, damping_;
  bool compensates_ = false;

  std::size_t arm_ = 0, size_ = 0;
  bool is_damped_ = false;
  double step_ = 0, damped_step_ = 0;
  Vector<T> weight_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Servo, "pd", "a servo on each joint of an arm, with gravity compensation");
