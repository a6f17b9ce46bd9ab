// Hunt and Crossley's force law, with smoothed Coulomb friction:
//   f_n = stiffness * depth^1.5 * max(0, 1 + loss * depth_rate)
// The damping grows with the depth, so the force does not jump at touchdown, and the gradients converge to the
// physics. Faster impacts lose more: `loss` gives about the pair's restitution e at the reference speed, by the
// estimate 8 (1 - e) / (5 e speed).
#include <saltus/sdk.hpp>

template <class T>
class HuntCrossley : public saltus::ForceContact<T> {
 public:
  void declare(saltus::Parameters<T>& p) override {
    p.add(stiffness_, "stiffness", {.initial = 1e6, .unit = "N/m^1.5", .range = saltus::positive});
    p.add(reference_speed_, "reference_speed", {.initial = 1.0, .unit = "m/s", .range = saltus::positive});
    p.add(creep_speed_, "creep_speed", {.initial = 1e-4, .unit = "m/s", .range = saltus::positive});
  }

  saltus::Vec3<T> force(const saltus::ForcePoint<T>& c) override {
    const T e = saltus::larger(c.restitution, T(0.1));  // The estimate has no bound as e goes to zero.
    const T loss = 1.6 * (1.0 - e) / (e * reference_speed_);
    const T depth = saltus::larger(T(0.0), -c.gap);
    const T push = stiffness_ * saltus::pow(depth, 1.5) * saltus::larger(T(0.0), 1.0 - loss * c.velocity.x);
    saltus::Vec3<T> total = this->smooth_friction(c, c.friction * push, creep_speed_);
    total.x = push;
    return total;
  }

 private:
  T stiffness_{}, reference_speed_{}, creep_speed_{};
};

SALTUS_PLUGIN(HuntCrossley, "hunt_crossley", "Hertz's spring, with damping that grows with the depth");
