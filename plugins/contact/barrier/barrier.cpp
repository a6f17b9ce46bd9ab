// The log barrier of incremental potential contact (Li et al., 2020), which pushes before the shapes touch:
//   energy = -stiffness (gap - reach)^2 ln(gap / reach)
// Below `floor` of the reach the force goes on as a straight line, so that a step which overshoots stays finite.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Barrier final : public ForceContact<T> {
 public:
  bool has_memory() const override { return false; }
  double reach() const override { return reach_; }
  void declare(Parameters<T>& p) override {
    p.add(stiffness_, "stiffness", {.initial = 1e4, .unit = "N/m", .range = positive});
    p.add(dissipation_, "dissipation", {.initial = 1, .unit = "s/m", .range = non_negative});
    p.add(creep_speed_, "creep_speed", {.initial = 1e-4, .unit = "m/s", .range = positive});
    p.option(reach_, "reach", {.unit = "m", .range = positive, .help = "the gap at which it starts to push"});
  }

  Vec3<T> force(const ForcePoint<T>& c) override {
    constexpr double floor = 0.01;
    const T damped = 1.0 - dissipation_ * c.velocity.x;
    if (!c.guard(0, damped)) return {};
    const T share = c.gap / reach_, x = larger(share, T(floor));
    const T curve = (x - 1.0) * (2.0 * log(x) + 1.0 - 1.0 / x);
    const T derivative = 2.0 * log(x) + 3.0 - 2.0 / x - 1.0 / (x * x);
    const T push = (stiffness_ * reach_) * (curve + derivative * (share - x)) * damped;
    return Vec3<T>{push} + this->smooth_friction(c, c.friction * push, creep_speed_);
  }

 private:
  T stiffness_{}, dissipation_{}, creep_speed_{};
  double reach_ = 0.01;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Barrier, "barrier", "a log barrier that keeps shapes apart, with smoothed friction");
