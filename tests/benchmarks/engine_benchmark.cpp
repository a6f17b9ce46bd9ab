// Ratios of times, each pair measured in the same run: the cost of a gradient, and how costs grow.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <saltus/fit.hpp>
#include <saltus/simulate.hpp>
#include <saltus/threads.hpp>

namespace {

using namespace saltus;

/// CPU time on one thread: the best of at least three runs and half a second, after one to warm up; or of the first,
/// if that is slow.
double best_seconds(const std::function<void()>& work) {
  const auto timed = [&] {
    const std::clock_t start = std::clock();
    work();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  set_thread_count(1);
  double best = timed();
  double total = 0;
  for (int runs = 0; best < 2.0 && (runs < 3 || total < 0.5); ++runs) {
    const double seconds = timed();
    best = std::min(best, seconds);
    total += seconds;
  }
  set_thread_count(0);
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

/// Bodies with friction on a floor. place(i) gives the keys of each.
Scene on_floor(int count, int steps, const std::function<std::string(int)>& place) {
  std::string toml = fmt::format(R"(
    world = {{ gravity = [0, 0, -9.8], duration = {}, steps = {} }}
    contact = {{ friction = 0.5, restitution = 0.5 }}
    plane.floor.normal = [0, 0, 1]
    loss.where = {{ type = "linear", of = "b0.position", value = [1, 1, 1] }}
  )",
                                 0.002 * steps, steps);
  for (int i = 0; i < count; ++i) toml += fmt::format("body.b{} = {{ {} }}\n", i, place(i));
  return Scene::parse(toml);
}

/// A place on a grid, with room between its neighbours.
std::string apart(int i, double height) {
  return fmt::format("position = [{}, {}, {}]", i % 32 * 0.3, (i - i % 32) * 0.3 / 32, height);
}

/// Between 0 and 1, and evenly spread for any range of i.
double scattered(int i) { return std::fmod(0.618034 * i, 1.0); }

Scene resting_boxes(int count) {
  return on_floor(count, 20, [](int i) { return "shape = 'box', size = [0.1, 0.1, 0.1], " + apart(i, 0.05); });
}

Scene separate_balls(int count) {
  return on_floor(count, 250,
                  [](int i) { return "shape = 'sphere', radius = 0.05, " + apart(i, 0.1 + 0.2 * scattered(i)); });
}

Scene stack(int count) {
  return on_floor(count, 50, [](int i) {
    return fmt::format("shape = 'box', size = [0.1, 0.1, 0.1], position = [0, 0, {}]", 0.05 + 0.1 * i);
  });
}

/// A string of particles, each of which lands at its own time.
Scene landing_particles(int count) {
  std::string positions, springs;
  for (int i = 0; i < count; ++i) {
    positions += fmt::format("[{}, 0, {}],", 0.02 * i, 0.02 + 0.005 * scattered(i));
    if (i > 0) springs += fmt::format("[{}, {}],", i - 1, i);
  }
  return Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, 0, -9.8], duration = 0.2, steps = 100 }}
    contact.friction = 0.5
    plane.floor.normal = [0, 0, 1]
    model.net = {{ type = "spring", position = [{}], springs = [{}], radius = 0.005, mass = 0.01, stiffness = 10 }}
    loss.where = {{ type = "linear", of = "net.position.0", value = [1, 1, 1] }})",
                                  positions, springs));
}

/// It whips about, so that ever more of its joints stop and reverse.
Scene chain_with_friction(int joints) {
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() / fmt::format("saltus_chain_{}.urdf", joints);
  std::string urdf = R"(<robot name="chain"><link name="l0"/>)", speeds;
  for (int i = 1; i <= joints; ++i) {
    urdf += fmt::format(R"(
      <link name="l{0}"><inertial><origin xyz="0.05 0 0"/><mass value="1"/>
        <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
      <joint name="j{0}" type="continuous"><parent link="l{1}"/><child link="l{0}"/><origin xyz="0.1 0 0"/>
        <axis xyz="0 {2} {3}"/><dynamics friction="0.05"/></joint>)",
                        i, i - 1, i % 2, 1 - i % 2);
    speeds += fmt::format("{},", 1.0 + 0.3 * scattered(i));
  }
  std::ofstream(file) << urdf << "</robot>";
  return Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, 0, -9.8], duration = 0.1, steps = 100 }}
    model.chain = {{ type = "arm", urdf = '{}', velocity = [{}], armature = 0.1 }}
    loss.angle = {{ type = "linear", of = "chain.position.0", value = 1 }})",
                                  file.string(), speeds));
}

Scene sliding_chain(int joints) { return chain_with_friction(joints).configure("chain.armature", "1e4"); }
Scene stuck_chain(int joints) {
  return chain_with_friction(joints)
      .configure("chain.joint_friction", "1e4")
      .set("chain.velocity", std::vector<double>(joints));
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

/// A square of about that many springs.
Scene sheet(int springs) {
  return Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, -9.8, 0], duration = 0.2, steps = 200 }}
    integrator.type = "symplectic_euler"
    model.cloth = {{ type = "spring", grid = {{ count = [{0}, {0}], size = [{0}, {0}], diagonals = true }}, mass = 0.01, stiffness = 100, damping = 0.05, pinned = [0, 31] }}
    loss.sag = {{ type = "target", of = "cloth.position.40", value = [0, 0, 0] }})",
                                  std::lround(std::sqrt(springs / 4.0)) + 1));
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
  for ([[maybe_unused]] const auto once : state) state.counters["fit_ratio"] = seconds(2000) / seconds(200);
}

void tenfold_steps(benchmark::State& state) { compare(state, strike(4800), strike(48000), "cue.force"); }
void tenfold_bouncing_balls(benchmark::State& state) { compare(state, gas(5, 4), gas(10, 10), "b0.velocity"); }
void tenfold_springs(benchmark::State& state) { compare(state, cloth(32), cloth(320), "cloth.velocity"); }
void tenfold_cells(benchmark::State& state) { compare(state, smoke(64), smoke(640), "smoke.velocity"); }
void tenfold_pile(benchmark::State& state, const char* type) {
  compare(state, pile(5, 4, type), pile(10, 10, type), "b0.velocity");
}
void tenfold(benchmark::State& state, Scene (*make)(int), int count, const char* wrt) {
  compare(state, make(count), make(10 * count), wrt);
}

BENCHMARK(strike_gradient_over_simulation)->Iterations(1);
BENCHMARK(tenfold_recordings)->Iterations(1);
BENCHMARK(tenfold_steps)->Iterations(1);
BENCHMARK(tenfold_bouncing_balls)->Iterations(1);
BENCHMARK(tenfold_springs)->Iterations(1);
BENCHMARK(tenfold_cells)->Iterations(1);
BENCHMARK_CAPTURE(tenfold, sheet, sheet, 40000, "cloth.velocity")->Iterations(1);
BENCHMARK_CAPTURE(tenfold, resting_boxes, resting_boxes, 100, "b0.velocity")->Iterations(1);
BENCHMARK_CAPTURE(tenfold, separate_balls, separate_balls, 100, "b0.velocity")->Iterations(1);
BENCHMARK_CAPTURE(tenfold, stack, stack, 10, "b0.mass")->Iterations(1);
BENCHMARK_CAPTURE(tenfold, landing_particles, landing_particles, 20, "net.velocity")->Iterations(1);
BENCHMARK_CAPTURE(tenfold, joints_with_friction, chain_with_friction, 7, "chain.velocity")->Iterations(1);
BENCHMARK_CAPTURE(tenfold, joints_that_slide, sliding_chain, 7, "chain.velocity")->Iterations(1);
BENCHMARK_CAPTURE(tenfold, joints_that_stick, stuck_chain, 7, "chain.velocity")->Iterations(1);
BENCHMARK_CAPTURE(tenfold_pile, toi, "toi")->Iterations(1);
BENCHMARK_CAPTURE(tenfold_pile, lcp, "lcp")->Iterations(1);

}  // namespace
