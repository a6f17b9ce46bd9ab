// Hard contact whose friction follows the Stribeck curve:
//   friction (1 + (static_ratio - 1) exp(-slip^2 / speed^2)) + viscosity |slip|
// An impact takes the coefficient of the slip that it starts with.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Stribeck final : public ImpulseContact<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.add(static_ratio_, "static_ratio", {.initial = 1.3, .range = positive, .help = "friction at rest over sliding"});
    p.add(speed_, "speed", {.initial = 0.05, .unit = "m/s", .range = positive, .help = "at which that fades"});
    p.add(viscosity_, "viscosity", {.initial = 0, .unit = "s/m", .range = non_negative});
  }

  T lasting_friction(const ContactPoint<T>& contact) override {
    const Vec3<T> slip = contact.slip();
    return contact.friction * (1.0 + (static_ratio_ - 1.0) * exp(-dot(slip, slip) / (speed_ * speed_))) +
           viscosity_ * norm(slip);
  }

  void solve(ContactProblem<T>& problem, std::span<T> impulses) override {
    for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
      Contact<T>& contact = problem.contacts[i];
      if (!contact.bounded && contact.rows > 1) contact.friction = lasting_friction(problem.point(i));
    }
    solver_.solve(problem, impulses);
  }

 private:
  T static_ratio_{}, speed_{}, viscosity_{};
  CoulombSolver<T> solver_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Stribeck, "stribeck", "hard contact, with more friction at rest than in sliding");
