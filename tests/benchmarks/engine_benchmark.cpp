// Ratios of times, each pair measured in the same run: the cost of a gradient, and how costs grow.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cmath>
#include <functional>
#include <random>
#include <saltus/fit.hpp>
#include <saltus/simulate.hpp>

namespace {

using namespace saltus;

/// The best of at least three runs and half a second, after one to warm up; or of the first, if that is slow.
double best_seconds(const std::function<void()>& work) {
  const auto timed = [&] {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  double best = timed();
  double total = 0;
  for (int runs = 0; best < 2.0 && (runs < 3 || total < 0.5); ++runs) {
    const double seconds = timed();
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}

/// Counts what the larger scene costs over the smaller one.
void compare(benchmark::State& state, const Scene& small, const Scene& large, const std::string& wrt) {
  for ([[maybe_unused]] const auto once : state) {
    for (const bool with_gradient : {false, true}) {
      const auto seconds = [&](const Scene& scene) {
        return best_seconds([&] { with_gradient ? gradient(scene, {wrt}, {.mode = Mode::reverse}) : simulate(scene); });
      };
      const std::string name = with_gradient ? "gradient" : "simulation";
      const double large_seconds = seconds(large);
      state.counters[name + "_s"] = large_seconds;
      state.counters[name + "_ratio"] = large_seconds / seconds(small);
    }
  }
}

Scene strike(int steps) {
  return Scene::parse(fmt::format(R"(
    world = {{ duration = 1, steps = {0} }}
    contact.restitution = 1
    body.cue = {{ shape = "sphere", radius = 0.2, position = [-2, -2], force = {{ value = [3, 3], pieces = {0} }} }}
    body.struck = {{ shape = "sphere", radius = 0.2, position = [-1, -1] }}
    loss.miss = {{ type = "target", of = "struck.position", value = [0, 0] }}
    loss.cost = {{ type = "effort", of = "cue.force", weight = 0.1 }})",
                                  steps));
}

/// Balls of radius 0.05 on a jittered lattice, `side` by `side` in each layer, between four walls and a floor.
std::string balls(int count, int side, double spacing, double speed) {
  std::mt19937 random(1);
  const auto within = [&](double size) { return size * (static_cast<double>(random()) / 0x1p31 - 1.0); };
  std::string toml = fmt::format(R"(
    plane.floor.normal = [0, 0, 1]
    plane.west.normal = [1, 0, 0]
    plane.south.normal = [0, 1, 0]
    plane.east = {{ normal = [-1, 0, 0], point = [{0}, 0, 0] }}
    plane.north = {{ normal = [0, -1, 0], point = [0, {0}, 0] }}
    loss.where = {{ type = "target", of = "b0.position", value = [0, 0, 0] }}
  )",
                                 side * spacing);
  for (int i = 0; i < count; ++i) {
    const auto place = [&](int cell) { return (cell + 0.5) * spacing + within(0.49 * (spacing - 0.1)); };
    const std::array at{place(i % side), place(i / side % side), place(i / side / side)};
    const std::array moving{within(speed), within(speed), within(speed)};
    toml += fmt::format("body.b{} = {{ shape = 'sphere', radius = 0.05, position = [{}], velocity = [{}] }}\n", i,
                        fmt::join(at, ", "), fmt::join(moving, ", "));
  }
  return toml;
}

Scene gas(int side, int layers) {
  return Scene::parse(fmt::format(R"(
    world = {{ duration = 1, steps = 240 }}
    contact.restitution = 1
    plane.roof = {{ normal = [0, 0, -1], point = [0, 0, {}] }})",
                                  0.3 * layers) +
                      balls(side * side * layers, side, 0.3, 1.0));
}

Scene pile(int side, int layers, const char* type) {
  return Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, 0, -9.8], duration = 0.15, steps = 36 }}
    contact = {{ type = "{}", restitution = 0.2, friction = 0.3 }})",
                                  type) +
                      balls(side * side * layers, side, 0.104, 0.05));
}

Scene cloth(int columns) {
  std::string positions;
  std::string springs;
  for (int i = 0; i < 32 * columns; ++i) {
    positions += fmt::format("[{}, 0, {}],", i % 32 * 0.02, (i - i % 32) * 0.02 / 32);
    if (i % 32 > 0) springs += fmt::format("[{}, {}],", i - 1, i);
    if (i >= 32) springs += fmt::format("[{}, {}],", i - 32, i);
  }
  return Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, -9.8, 0], duration = 0.2, steps = 200 }}
    model.cloth = {{ type = "spring", position = [{}], springs = [{}], mass = 0.01, stiffness = 100, damping = 0.05, pinned = [0, 31] }}
    loss.sag = {{ type = "target", of = "cloth.position.40", value = [0, 0, 0] }})",
                                  positions, springs));
}

Scene smoke(int width) {
  return Scene::parse(fmt::format(R"(
    world = {{ duration = 0.2, steps = 40 }}
    model.smoke = {{ type = "fluid", resolution = [{}, 128], density = [[0, 1], [1, 0]], velocity = [0.3, 0.2] }}
    loss.it = {{ type = "target", of = "smoke.density.5.5", value = 0 }})",
                                  width));
}

void strike_gradient_over_simulation(benchmark::State& state) {
  const Scene scene = strike(480);
  for ([[maybe_unused]] const auto once : state) {
    const double with_gradient = best_seconds([&] { gradient(scene, {"cue.force"}); });
    state.counters["gradient_s"] = with_gradient;
    state.counters["ratio"] = with_gradient / best_seconds([&] { simulate(scene); });
  }
}

void tenfold_recordings(benchmark::State& state) {
  Scene scene = Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 1, steps = 500 }
    contact = { restitution = 0.7, friction = 0.2 }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [2, 0] }
    plane.ground.normal = [0, 1]
    loss.path = { type = "tracking", of = "ball.position" })");
  const Trajectory path = simulate(scene, {.rows = 51, .paths = {"ball.position", "ball.velocity"}}).trajectory;
  scene.set("contact.restitution", 0.6);
  const auto seconds = [&](std::size_t count) {
    const std::vector<Recording> recordings(count, {"throw", path.time, path.values});
    return best_seconds([&] { fit(scene, recordings, {.variables = {"contact.restitution"}}); });
  };
  for ([[maybe_unused]] const auto once : state) state.counters["fit_ratio"] = seconds(100) / seconds(10);
}

void tenfold_steps(benchmark::State& state) { compare(state, strike(4800), strike(48000), "cue.force"); }
void tenfold_bouncing_balls(benchmark::State& state) { compare(state, gas(5, 4), gas(10, 10), "b0.velocity"); }
void tenfold_springs(benchmark::State& state) { compare(state, cloth(32), cloth(320), "cloth.velocity"); }
void tenfold_cells(benchmark::State& state) { compare(state, smoke(64), smoke(640), "smoke.velocity"); }
void tenfold_pile(benchmark::State& state, const char* type) {
  compare(state, pile(5, 4, type), pile(10, 10, type), "b0.velocity");
}

BENCHMARK(strike_gradient_over_simulation)->Iterations(1);
BENCHMARK(tenfold_recordings)->Iterations(1);
BENCHMARK(tenfold_steps)->Iterations(1);
BENCHMARK(tenfold_bouncing_balls)->Iterations(1);
BENCHMARK(tenfold_springs)->Iterations(1);
BENCHMARK(tenfold_cells)->Iterations(1);
BENCHMARK_CAPTURE(tenfold_pile, toi, "toi")->Iterations(1);
BENCHMARK_CAPTURE(tenfold_pile, lcp, "lcp")->Iterations(1);

}  // namespace
