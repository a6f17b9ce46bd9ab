// Hertz's law with Hunt and Crossley's damping, and smoothed Coulomb friction:
//   f_n = 4/3 modulus sqrt(radius) depth^1.5 max(0, 1 + dissipation depth_rate)
#include <saltus/sdk.hpp>

template <class T>
class Hertz final : public saltus::ForceContact<T> {
 public:
  bool has_memory() const override { return false; }
  void declare(saltus::Parameters<T>& p) override {
    p.add(modulus_, "modulus", {.initial = 1e6, .unit = "Pa", .range = saltus::positive, .help = "of the pair, E*"});
    p.add(dissipation_, "dissipation", {.initial = 0.5, .unit = "s/m", .range = saltus::non_negative});
    p.add(creep_speed_, "creep_speed", {.initial = 1e-4, .unit = "m/s", .range = saltus::positive});
  }

  saltus::Vec3<T> force(const saltus::ForcePoint<T>& c) override {
    const T damped = 1.0 - dissipation_ * c.velocity.x;
    if (!c.guard(0, damped)) return {};
    const T push = (4.0 / 3) * modulus_ * saltus::sqrt(c.radius()) * saltus::pow(-c.gap, 1.5) * damped;
    return saltus::Vec3<T>{push} + this->smooth_friction(c, c.friction * push, creep_speed_);
  }

 private:
  T modulus_{}, dissipation_{}, creep_speed_{};
};

SALTUS_PLUGIN(Hertz, "hertz", "Hertz's law, with Hunt and Crossley's damping");
