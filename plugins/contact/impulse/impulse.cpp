// A direct impulse for each contact: Newton's restitution and Coulomb's friction. Exact for a lone contact, and
// approximate where several share a body.
#include "direct_impulses.hpp"

namespace saltus {
namespace {

template <class T>
class Impulse final : public ImpulseContact<T> {
 public:
  void declare(Parameters<T>& p) override { direct_.declare(p); }

  void solve(ContactProblem<T>& problem, std::span<T> impulses) override {
    direct_.solve(problem, impulses);
    // The gain of a rebound is blended away afterwards, toward the plastic impulses. Those must gain nothing.
    const auto plastic = [](const Contact<T>& contact) { return value(contact.restitution) == 0.0; };
    if (problem.contacts.size() > 1 && std::ranges::all_of(problem.contacts, plastic)) {
      direct_.forbid_gain(problem, impulses);
    }
  }
  bool keeps_pair_friction() const override { return true; }

 private:
  DirectImpulses<T> direct_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Impulse, "impulse", "a direct impulse for each contact, at the end of the step");
