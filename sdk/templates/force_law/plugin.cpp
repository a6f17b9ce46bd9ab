// A force law: a spring whose damping grows with the depth, and smoothed Coulomb friction:
//   f_n = stiffness * depth * max(0, 1 + dissipation * depth_rate)
// The scene's `restitution` does nothing here, since the law does not read it.
//
// T is double, or a scalar that carries derivatives. Compute in T; use saltus::value(x) only to decide.
#include <saltus/sdk.hpp>

template <class T>
class MyPlugin : public saltus::ForceContact<T> {
 public:
  // Each setting is a key of [contact.my_plugin], and a path for --set and --wrt.
  void declare(saltus::Parameters<T>& p) override {
    p.add(stiffness_, "stiffness", {.initial = 1e4, .unit = "N/m", .range = saltus::positive});
    p.add(dissipation_, "dissipation", {.initial = 0.1, .unit = "s/m", .range = saltus::non_negative});
  }

  // In newtons, in the contact's frame: x is the normal, and pushes the shapes apart. The gap is negative.
  saltus::Vec3<T> force(const saltus::ForcePoint<T>& contact) override {
    const T damped = 1.0 - dissipation_ * contact.velocity.x;
    if (!contact.guard(0, damped)) return {};  // A kink: toi locates where this changes sign.
    const T push = -stiffness_ * contact.gap * damped;
    saltus::Vec3<T> total = this->smooth_friction(contact, contact.friction * push, T(1e-4));
    total.x = push;
    return total;
  }

 private:
  T stiffness_{}, dissipation_{};
};

SALTUS_PLUGIN(MyPlugin, "my_plugin", "a spring whose damping grows with the depth");
