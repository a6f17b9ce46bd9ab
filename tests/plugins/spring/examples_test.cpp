// Replays the solution that each spring example keeps, and checks it against the goal in its README.
#include <cmath>
#include <saltus/optimize.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

Scene example(const std::string& file) { return Scene::load(source_file("examples/" + file)); }

}  // namespace

TEST_CASE("the mass on a spring ends as near its target as a start within reach allows") {
  // A scan of starts within 10 m, by a separate program with the same stepping, found none below 0.2062.
  CHECK(simulate(example("mass_spring/solved.toml")).loss < 0.2063);
  CHECK(optimize(example("mass_spring/scene.toml")).result.loss < 0.2063);
}

TEST_CASE("the net opens into its fan") {
  CHECK(simulate(example("mass_spring/net.toml")).loss > 1.0);
  CHECK(std::sqrt(simulate(example("mass_spring/net_solved.toml")).loss) < 1e-6);
}

TEST_CASE("the hopper leaves the ground and gets on") {
  const Scene scene = example("hopper/solved.toml");
  const Result result = simulate(scene, {.rows = 2, .paths = {"hopper.center_of_mass"}});
  const Array& center = result.trajectory.values.at("hopper.center_of_mass");
  CHECK(center[2] - center[0] > 1.5);
  CHECK(result.impacts.size() >= 6);
}

TEST_CASE("the cloth lands on its mat") {
  const double mean_square = simulate(example("cloth_throw/solved.toml")).loss / 36;
  CHECK(std::sqrt(mean_square) < 0.01);
}

}  // namespace saltus::test
