// The kit must catch plugins with known faults.
#include <saltus/sdk.hpp>
#include <saltus/sdk/conformance.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

/// Coulomb's law, with the fault that its setting names.
template <class T>
class FaultyLaw final : public ImpulseContact<T> {
 public:
  void declare(Parameters<T>& p) override { p.option(fault_, "fault", ""); }

  void solve(ContactProblem<T>& problem, std::span<T> impulses) override {
    for (Contact<T>& contact : problem.contacts) {
      if (fault_ == "dropped") contact.restitution = T(value(contact.restitution));
      if (fault_ == "lively") contact.restitution *= 1.8;
      if (fault_ == "grippy") contact.friction *= 1.2;
    }
    solver_.solve(problem, impulses);
  }

 private:
  std::string fault_;
  CoulombSolver<T> solver_;
};

/// A spring that pushes harder on the way out, and does not own up to the jump in its force.
template <class T>
class Pump final : public ForceContact<T> {
 public:
  Vec3<T> force(const ForcePoint<T>& c) override { return {-1e4 * c.gap + 10.0 * larger(c.velocity.x, T(0.0))}; }
};

std::string failures(const std::string& name, const std::vector<std::string>& overrides = {}) {
  std::string names;
  for (const ConformanceCheck& check : check_plugin("contact", name, {{overrides}}).checks) {
    if (!check.passed && check.setting == "alone") names += check.name + ": " + check.finding + "\n";
  }
  return names;
}

TEST_CASE("the kit catches a dropped derivative, added energy and a wide cone") {
  register_plugin<FaultyLaw>("faulty");
  register_plugin<Pump>("pump");
  const std::string dropped = failures("faulty", {"contact.faulty.fault=dropped"});
  CHECK(dropped.starts_with("derivatives"));
  CHECK(contains(dropped, "contact.restitution"));
  CHECK(failures("faulty", {"contact.faulty.fault=lively"}).starts_with("energy"));
  CHECK(failures("faulty", {"contact.faulty.fault=grippy"}).starts_with("friction"));
  CHECK(contains(failures("pump"), "energy: it adds"));
}

}  // namespace
}  // namespace saltus::test
