// An impulse law: Coulomb friction, and a restitution that falls as a hard impact dents the surface:
//   e = restitution / (1 + (approach / yield_speed)^2)^(1/8)
// Well above the yield speed e falls as approach^(-1/4), as it does for metals.
//
// T is double, or a scalar that carries derivatives. Compute in T; use saltus::value(x) only to decide.
#include <saltus/sdk.hpp>

template <class T>
class MyPlugin : public saltus::ImpulseContact<T> {
 public:
  // Each setting is a key of [contact.my_plugin], and a path for --set and --wrt.
  void declare(saltus::Parameters<T>& p) override {
    p.add(yield_speed_, "yield_speed", {.initial = 1.0, .unit = "m/s", .range = saltus::positive});
    solver_.declare(p);
  }

  // Impulses p change the contacts' velocities from u to u + W p. In each contact's frame x is the normal.
  void solve(saltus::ContactProblem<T>& problem, std::span<T> impulses) override {
    for (saltus::Contact<T>& contact : problem.contacts) {
      const T ratio = contact.velocity.x / yield_speed_;
      contact.restitution *= saltus::pow(1.0 + ratio * ratio, -0.125);
    }
    solver_.solve(problem, impulses);
  }

 private:
  T yield_speed_{};
  saltus::CoulombSolver<T> solver_;
};

SALTUS_PLUGIN(MyPlugin, "my_plugin", "Coulomb friction, and a restitution that falls with speed");
