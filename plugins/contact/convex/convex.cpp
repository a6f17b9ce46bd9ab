// Anitescu's convex relaxation: the impulses in the friction cones that leave the least kinetic energy.
// It agrees with Coulomb's law where contacts stick or have no friction. A contact that slips also separates, at
// friction times its slip speed.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Convex final : public ImpulseContact<T> {
 public:
  void declare(Parameters<T>& p) override { solver_.declare(p); }
  void solve(ContactProblem<T>& problem, std::span<T> impulses) override { solver_.solve(problem, impulses); }

 private:
  CoulombSolver<T> solver_{Cone::relaxed};
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Convex, "convex", "the convex relaxation of the contact problem, at the end of the step");
