// Anitescu's convex relaxation: the impulses in the friction cones that leave the least kinetic energy.
// It agrees with Coulomb's law where contacts stick or have no friction. A contact that slips also separates, at
// friction times its slip speed.
//
// In lasting contact Anitescu's scheme offsets that with the gap, and glides at a height that vanishes with the step.
// Here contacts are held at zero gap, so the offset comes from an estimate of the slip: first the free slip, then that
// of the first solve. Both problems are convex.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Convex final : public ImpulseContact<T> {
 public:
  void declare(Parameters<T>& p) override { solver_.declare(p); }
  void solve(ContactProblem<T>& problem, std::span<T> impulses) override {
    if (value(problem.duration) == 0.0) return solver_.solve(problem, impulses);
    posed_ = problem.contacts;
    response_.assign(problem.rows, T(0.0));
    solve_gliding(problem, impulses);
    problem.respond(impulses, response_);
    solve_gliding(problem, impulses);
    problem.contacts = posed_;
  }
  bool keeps_pair_friction() const override { return true; }

 private:
  void solve_gliding(ContactProblem<T>& problem, std::span<T> impulses) {
    for (std::size_t i = 0; i < posed_.size(); ++i) {
      const Contact<T>& contact = posed_[i];
      if (contact.bounded) continue;
      Vec3<T> slip;
      for (std::size_t k = 1; k < contact.rows; ++k) slip[k] = contact.velocity[k] + response_[contact.first_row + k];
      const bool slips = problem.log().agree(norm(value(slip)) > contact.resting_speed(value(problem.duration)));
      problem.contacts[i].velocity.x = contact.velocity.x + (slips ? contact.friction * norm(slip) : T(0.0));
    }
    solver_.solve(problem, impulses);
  }

  std::vector<Contact<T>> posed_;
  std::vector<T> response_;
  CoulombSolver<T> solver_{Cone::relaxed};
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Convex, "convex", "the convex relaxation of the contact problem, at the end of the step");
