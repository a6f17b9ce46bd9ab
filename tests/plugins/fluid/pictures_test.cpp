// Pictures as targets, and optimize on grids.
#include <algorithm>
#include <saltus/optimize.hpp>

#include "smoke.hpp"

namespace saltus::test {
namespace {

Scene small_example(std::vector<std::string> overrides = {}) {
  overrides.insert(overrides.begin(), {"smoke.resolution=[32, 32]", "world.steps=20", "optimize.iterations=60"});
  return Scene::load(source_file("examples/smoke/scene.toml"), {.overrides = overrides});
}

double mean(const Array& grid) {
  return std::accumulate(grid.data.begin(), grid.data.end(), 0.0) / static_cast<double>(grid.size());
}

/// The sum of squared differences between neighbouring cells of a square velocity.
double roughness(const Array& velocity) {
  const std::size_t row = 2 * velocity.shape[1];
  double sum = 0;
  for (std::size_t i = 0; i < velocity.size(); ++i) {
    if (i % row >= 2) sum += std::pow(velocity[i] - velocity[i - 2], 2);
    if (i >= row) sum += std::pow(velocity[i] - velocity[i - row], 2);
  }
  return sum;
}

TEST_CASE("a dark colour photograph becomes a grey target with the smoke's amount, and a warning says so") {
  const Scene scene = small_example({"picture.value=" + source_file("examples/smoke/spheres.jpg").string()});
  CHECK(scene.get("picture.value").shape == Extents{32, 32});
  CHECK(mean(scene.get("picture.value")) == doctest::Approx(mean(scene.get("smoke.density"))));
  CHECK(any_contains(scene.warnings(), "lightened"));
  CHECK(any_contains(scene.warnings(), "grey"));
  const Scene unmatched = Scene(scene).configure("picture.match_amount", "false");
  CHECK(mean(unmatched.get("picture.value")) < 0.45);
  CHECK(!any_contains(unmatched.warnings(), "lightened"));
}

TEST_CASE("smoke in colour has a density for each channel") {
  const Scene scene = small_example({"smoke.density=" + source_file("examples/smoke/colours.png").string()});
  CHECK(scene.get("picture.value").shape == Extents{32, 32, 3});
  CHECK(simulate(scene).final.at("smoke.density").shape == Extents{32, 32, 3});
}

TEST_CASE("optimize stirs the smoke toward the picture, and the saved scene replays") {
  const Optimum optimum = optimize(small_example());
  CHECK(optimum.result.loss < 0.25 * optimum.initial_loss);
  CHECK(optimum.curve.size() == 61);
  CHECK(optimum.curve.back() == optimum.result.loss);
  CHECK(optimum.stop == Stop::iteration_limit);
  const Scratch folder;
  optimum.scene.save(folder.path() / "scene.toml");
  CHECK(simulate(Scene::load(folder.path() / "scene.toml")).loss == optimum.result.loss);
}

TEST_CASE("coarse to fine lifts a whole membrane by its corner, where a single grid moves one cell an iteration") {
  // With the penalty, the minimum is 1 everywhere.
  Scene scene = Box{48, 48}.scene(
      "loss.corner = { type = 'target', of = 'smoke.density.0.0', value = 1 }\n"
      "optimize = { variables = ['smoke.density'], smoothness = 1, iterations = 60 }");
  const auto far_corner = [&] { return optimize(scene).variables.at("smoke.density").data.back(); };
  CHECK(far_corner() == doctest::Approx(1).epsilon(0.01));
  scene.configure("optimize.coarse_to_fine", "false");
  CHECK(far_corner() == 0);
}

TEST_CASE("the search minimises the loss plus the smoothness penalty, and reports the loss alone") {
  const Optimum free = optimize(small_example()), smooth = optimize(small_example({"optimize.smoothness=1"}));
  const double penalty = roughness(smooth.variables.at("smoke.velocity"));
  CHECK(penalty < 0.5 * roughness(free.variables.at("smoke.velocity")));
  CHECK(smooth.curve.back() == doctest::Approx(smooth.result.loss + penalty));
}

TEST_CASE("a bounded grid of odd size and a number beside it reach a known minimum") {
  const Box box{21, 11, 1, 1};
  const Array wanted = box.noise(0, 2, 1);
  const Scratch folder;
  const Optimum optimum = optimize(box.scene(fmt::format(R"(
    body.ball = {{ shape = 'sphere', radius = 1, position = [0, 0] }}
    loss.look = {{ type = 'target', of = 'smoke.density', value = {} }}
    loss.miss = {{ type = 'target', of = 'ball.position', value = [3, 4] }}
    optimize = {{ variables = ['ball.velocity', 'smoke.density'], bounds = {{ 'smoke.density' = [0, 1] }} }})",
                                                         npy_file(folder, "wanted", wanted))));
  Array expected = wanted;
  for (double& cell : expected.data) cell = std::clamp(cell, 0.0, 1.0);
  CHECK(optimum.converged());
  CHECK(relative_error(optimum.variables.at("smoke.density"), expected) < 1e-4);
  CHECK(relative_error(optimum.variables.at("ball.velocity"), {3, 4}) < 1e-4);
}

TEST_CASE("a search on a pyramid stops when asked") {
  long seen = 0;
  const Optimum optimum =
      optimize(small_example(), {.monitor = {.progress = [&](const Progress& now) { seen = now.done; },
                                             .stop_requested = [&] { return seen >= 5; }}});
  CHECK(optimum.stop == Stop::interrupted);
  CHECK(seen == 5);
  CHECK(optimum.result.loss < optimum.initial_loss);
}

}  // namespace
}  // namespace saltus::test
