// The complementarity problem over all contacts together: Coulomb friction on a round cone, with maximal
// dissipation, and Newton's restitution. saltus/plugin/coulomb.hpp states the equations.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Lcp final : public ImpulseContact<T> {
 public:
  void declare(Parameters<T>& p) override { solver_.declare(p); }
  void solve(ContactProblem<T>& problem, std::span<T> impulses) override { solver_.solve(problem, impulses); }
  bool keeps_pair_friction() const override { return true; }

 private:
  CoulombSolver<T> solver_{Cone::exact};
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Lcp, "lcp", "the complementarity problem over all contacts, at the end of the step");
