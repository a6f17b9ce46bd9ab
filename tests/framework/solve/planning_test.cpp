// Constraints and draws, on problems whose optimum is known in closed form.
#include <cmath>
#include <saltus/optimize.hpp>
#include <saltus/threads.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

namespace {

/// From rest to rest over 1 m in 1 s, with the least effort.
Scene trip(const std::string& pieces, const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { duration = 1, steps = 40 }
    body.puck = { shape = "sphere", radius = 0.1, position = [0, 0], force = { value = [0, 0], pieces = )" +
                          pieces + R"( } }
    loss.work = { type = "effort", of = "puck.force" }
    constraint.arrive = { type = "target", of = "puck.position", value = [1, 0] }
    constraint.rest = { type = "target", of = "puck.velocity", value = [0, 0] }
    optimize.variables = ["puck.force"])",
                      {.overrides = overrides});
}

std::string speed_limit(const std::string& speed) {
  return "constraint.slow={type='limit', of='puck.velocity.x', time='all', upper=" + speed + "}";
}

Scene any_mass(const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { duration = 1, steps = 2 }
    body.puck = { shape = "sphere", radius = 0.1, position = [0, 0], force = [1, 0] }
    loss.miss = { type = "target", of = "puck.position", value = [1, 0] }
    randomize = { count = 200, "puck.mass" = [1, 3] }
    optimize.variables = ["puck.force"])",
                      {.overrides = overrides});
}

}  // namespace

TEST_CASE("constraints hold at the optimum, under Levenberg-Marquardt and L-BFGS") {
  for (const int pieces : {4, 40}) {
    const Optimum optimum = optimize(trip(std::to_string(pieces)));
    CHECK(optimum.converged());
    CHECK(optimum.result.loss == Approx(12 / (1 - 1.0 / (pieces * pieces))).epsilon(1e-5));
    const Result replayed = simulate(optimum.scene);
    CHECK(replayed.loss == optimum.result.loss);
    CHECK(replayed.violation.at("arrive") <= 1e-6);
    CHECK(replayed.violation.at("rest") <= 1e-6);
  }
}

TEST_CASE("a limit binds only where it must, and one that cannot be met is named") {
  CHECK(optimize(trip("4", {speed_limit("2")})).result.loss == Approx(12.8).epsilon(1e-5));
  // The speeds between the pieces are a, 1.5, a, where the distance (2 a + 1.5) / 4 is 1.
  const Optimum limited = optimize(trip("4", {speed_limit("1.5")}));
  CHECK(limited.result.loss == Approx(8 * (1.25 * 1.25 + 0.25 * 0.25)).epsilon(1e-5));
  CHECK(limited.result.violation.at("slow") <= 1e-6);
  const Optimum impossible = optimize(trip("4", {speed_limit("0.5")}));
  CHECK(impossible.stop == Stop::failed);
  CHECK(contains(impossible.reason, "the constraint 'arrive' is violated by"));
}

TEST_CASE("a constraint is measured by a plain run, and adds nothing to its loss or gradient") {
  const Result result = gradient(trip("4"), {});
  CHECK(result.loss == 0);
  CHECK(result.violation.at("arrive") == 1);
  CHECK(result.gradient.at("puck.force") == Array::filled({4, 2}, 0.0));
  CHECK(contains(error_of([] { trip("4", {"rest.type=linear"}); }), "target"));
}

TEST_CASE("one push for many masses is the best on average, for any number of threads") {
  // 2 E[1/m] / E[1/m^2]
  const Optimum optimum = optimize(any_mass(), {.seed = 3});
  CHECK(optimum.variables.at("puck.force")[0] == Approx(3 * std::log(3)).epsilon(2e-3));
  const RandomizedResult replayed = simulate_randomized(optimum.scene, 3, {"puck.force"});
  CHECK(replayed.result.loss == optimum.result.loss);
  CHECK(std::abs(replayed.result.gradient.at("puck.force")[0]) < 1e-6);
  CHECK(replayed.spread.greatest == Approx(std::pow(1.5 * std::log(3) - 1, 2)).epsilon(0.03));
  CHECK(simulate_randomized(optimum.scene, 4).result.loss != optimum.result.loss);
  set_thread_count(1);
  CHECK(optimize(any_mass(), {.seed = 3}).variables == optimum.variables);
  set_thread_count(0);
}

TEST_CASE("a constraint holds in every draw") {
  const Optimum optimum =
      optimize(any_mass({"randomize.count=8", "constraint.short={type='limit', of='puck.position.x', upper=1}"}));
  CHECK(optimum.result.violation.at("short") <= 1e-6);
  // The lightest puck, of 1 to 1.25 kg, just arrives.
  CHECK(optimum.spread.least < 1e-10);
  CHECK(optimum.variables.at("puck.force")[0] <= 2.5);
}

TEST_CASE("draws are refused outside a path's range, and of a variable") {
  CHECK(contains(error_of([] { any_mass({"randomize.puck.mass=[-1, 1]"}); }), "puck.mass"));
  CHECK(contains(error_of([] { optimize(any_mass(), {.variables = {"puck.mass"}}); }), "is drawn"));
}
