// The kit must catch plugins with known faults.
#include <saltus/sdk.hpp>
#include <saltus/sdk/conformance.hpp>
#include <saltus/simulate.hpp>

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
      if (fault_ == "skewed" && contact.velocity.y > 0.0) contact.friction *= 0.5;
      if (fault_ == "skewed" && contact.velocity.z > 0.0) contact.friction *= 0.3;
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

/// A damper that pulls the shapes back together as they part.
template <class T>
struct Tacky final : ForceContact<T> {
  void declare(Parameters<T>& p) override { p.add(stiffness, "stiffness", {.initial = 1e4, .unit = "N/m"}); }
  Vec3<T> force(const ForcePoint<T>& c) override { return {-stiffness * c.gap - 4e-3 * stiffness * c.velocity.x}; }
  T stiffness{};
};

std::string failures(const std::string& name, const std::vector<std::string>& overrides = {}) {
  std::string names;
  for (const ConformanceCheck& check : check_plugin("contact", name, {{overrides}}).checks) {
    if (!check.passed && check.setting == "alone") names += check.name + ": " + check.finding + "\n";
  }
  return names;
}

TEST_CASE("the kit catches a dropped derivative, added energy, a pull, and a hidden frame or unit") {
  register_plugin<FaultyLaw>("faulty");
  register_plugin<Pump>("pump");
  const std::string dropped = failures("faulty", {"contact.faulty.fault=dropped"});
  CHECK(dropped.starts_with("derivatives"));
  CHECK(contains(dropped, "contact.restitution"));
  CHECK(failures("faulty", {"contact.faulty.fault=lively"}).starts_with("energy"));
  CHECK(contains(failures("faulty", {"contact.faulty.fault=skewed"}), "frame: "));
  const std::string pump = failures("pump");
  CHECK(contains(pump, "energy: it adds"));
  CHECK(contains(pump, "scale: "));
  register_plugin<Tacky>("tacky");
  CHECK(contains(failures("tacky"), "pulling: "));
}

template <class T>
struct Candid final : ImpulseContact<T> {
  void solve(ContactProblem<T>& problem, std::span<T> impulses) override { solver.solve(problem, impulses); }
  std::string gradient_caveat() const override { return "its table has steps"; }
  CoulombSolver<T> solver;
};

TEST_CASE("toi passes on its law's own caveat") {
  register_plugin<Candid>("candid");
  Scene scene = Scene::load(source_file("examples/rough_throw/rough_throw.toml"));
  CHECK(gradient(scene, {"ball.velocity"}).warnings.empty());
  scene.configure("contact.toi.law", "candid");
  CHECK(any_contains(gradient(scene, {"ball.velocity"}).warnings, "its table has steps"));
}

/// Foam that stiffens exponentially, and knows nothing of the step.
template <class T>
class Foam final : public ForceContact<T> {
 public:
  Vec3<T> force(const ForcePoint<T>& c) override { return {200.0 * (exp(-100.0 * c.gap) - 1.0)}; }
};

TEST_CASE("any force law warns of a step that is too long, and only of that") {
  register_plugin<Foam>("foam");
  const Scene scene = Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 0.7, steps = 1400 }
    contact.type = "foam"
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [2, -1] }
    plane.ground.normal = [0, 1])");
  const Scene resting = Scene(scene).set("ball.position", {0, 0.1}).set("ball.velocity", {0, 0});
  for (const Scene& fine : {scene, resting}) {
    CHECK(simulate(fine).warnings.empty());
    CHECK(any_contains(simulate(Scene(fine).configure("world.steps", "20")).warnings, "raise world.steps"));
  }
}

}  // namespace
}  // namespace saltus::test
