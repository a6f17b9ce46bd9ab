// A spring and a damper that never pull, with smoothed Coulomb friction:
//   f_n = max(0, stiffness * depth + damping * depth_rate)        f_t = -friction * f_n * slip / sqrt(slip^2 + s^2)
// The shapes part when the force reaches zero, before the depth does. With the damping ratio z that gives
//   -ln(restitution) = 2 z acos(z) / sqrt(1 - z^2)
// and critical damping still leaves a restitution of exp(-2) = 0.135.
#include <numbers>
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

/// The damping ratio for one restitution, and its derivative there.
struct DampingRatio {
  double restitution = -1, ratio = 1, derivative = 0;

  static DampingRatio of(double restitution) {
    if (restitution < std::exp(-2.0) + 1e-7) return {restitution};
    const double decay = -std::log(restitution);
    double z = decay / std::numbers::pi;
    double decay_by_z = 0;
    for (int i = 0; i < 8; ++i) {  // The function is concave, so Newton's method stays below the root.
      const double sine_square = 1.0 - z * z;
      const double shape = 2.0 * std::acos(z) / std::sqrt(sine_square);
      decay_by_z = (shape - 2.0 * z) / sine_square;
      z -= (z * shape - decay) / decay_by_z;
    }
    return {restitution, z, -1.0 / (restitution * decay_by_z)};
  }
};

template <class T>
class Compliant final : public ForceContact<T> {
 public:
  bool has_memory() const override { return false; }
  void declare(Parameters<T>& p) override {
    p.add(stiffness_, "stiffness", {.initial = 1e4, .unit = "N/m", .range = positive, .help = "of each contact point"});
    p.add(damping_, "damping", {.unit = "N s/m", .range = non_negative, .help = "default: what gives the restitution"});
    p.add(creep_speed_, "creep_speed",
          {.initial = 1e-4, .unit = "m/s", .range = positive, .help = "friction fades below this slip"});
  }

  void build(ContactSetup<T>& setup) override {
    if (!damping_.given) setup.assign_following(damping_, 0.0);
    setup.expect(damping_, {{}});
  }

  void prepare(const Section& /*section*/) override { jumps_unlocated_ = false; }

  Vec3<T> force(const ForcePoint<T>& c) override {
    const T damping = follow(damping_, 0, 2.0 * damping_ratio(c.restitution) * sqrt(stiffness_ * c.mass));
    jumps_unlocated_ = jumps_unlocated_ || (value(damping) > 0.0 && !c.is_located());
    if (c.step * std::max(value(stiffness_) * c.step, 0.5 * value(damping)) > value(c.mass)) {
      this->warn_of_long_step();
    }
    const T spring = -stiffness_ * c.gap - damping * c.velocity.x;
    const T push = c.guard(0, spring) ? spring : T(0.0);
    Vec3<T> total = this->smooth_friction(c, c.friction * push, creep_speed_);
    total.x = push;
    return total;
  }

  std::string gradient_caveat() const override {
    return jumps_unlocated_
               ? "its damping makes the force jump at touchdown, and the time of that does not reach the gradient"
               : "";
  }

 private:
  T damping_ratio(const T& restitution) {
    if (value(restitution) != latest_.restitution) latest_ = DampingRatio::of(value(restitution));
    return with_value(latest_.derivative * restitution, latest_.ratio);
  }

  T stiffness_{}, creep_speed_{};
  Tensor<T> damping_;
  DampingRatio latest_;
  bool jumps_unlocated_ = false;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Compliant, "compliant", "a spring and a damper, with smoothed friction");
