#include <fmt/format.h>

#include <cmath>
#include <random>
#include <saltus/simulate.hpp>
#include <saltus/threads.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

/// A mass of 2 on a spring of stiffness 50 from a pin, let go 0.1 m past its rest length.
constexpr const char* oscillator = R"(
  world = { duration = 1, steps = 2000 }
  integrator.type = "rk4"
  loss.x = { type = "linear", of = "net.position.1.x", value = 1 }
  [model.net]
  type = "spring"
  position = [[0, 0], [1.1, 0]]
  mass = 2
  springs = [[0, 1]]
  stiffness = 50
  rest_length = 1
  pinned = [0])";

Scene oscillator_with(std::vector<std::string> overrides) { return Scene::parse(oscillator, {std::move(overrides)}); }

void jiggle(Scene& scene, const std::string& path, double size) {
  std::mt19937 engine(5);
  Array numbers = scene.get(path);
  for (double& x : numbers.data) x += size * (static_cast<double>(engine() % 2001) / 1000.0 - 1.0);
  scene.set(path, numbers);
}

/// A crumpled, driven sheet with a ball on a tether.
Scene sheet(int columns, int rows, int dimension) {
  const char* z = dimension == 3 ? ", 0.3" : "";
  Scene scene = Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, -9.8{0}], duration = 0.006, steps = 3 }}
    body.ball = {{ shape = "sphere", radius = 0.1, position = [-1, 0{0}] }}
    loss.miss = {{ type = "limit", of = "net.velocity", upper = -10 }}
    [model.net]
    type = "spring"
    grid = {{ count = [{1}, {2}], size = [{1}, {2}] }}
    springs = [["ball", 1]]
    pinned = [0, 5]
    mass = 0.1
    stiffness = 300
    damping = 0.7)",
                                         z, columns, rows));
  jiggle(scene, "net.position", 0.2);
  jiggle(scene, "net.velocity", 1.0);
  jiggle(scene, "net.actuation", 0.1);
  jiggle(scene, "net.force", 5.0);
  return scene;
}

void check_modes_agree(const Scene& scene, const std::vector<std::string>& wrt) {
  const Result reverse = gradient(scene, wrt, {.mode = Mode::reverse});
  const Result forward = gradient(scene, wrt, {.mode = Mode::forward});
  for (const std::string& path : wrt) {
    CAPTURE(path);
    CHECK(relative_error(reverse.gradient.at(path), forward.gradient.at(path)) < 1e-10);
    CHECK(forward.gradient.at(path) != Array::filled(forward.gradient.at(path).shape, 0.0));
  }
}

/// The number in the advice that follows a step that is too long.
long advised_steps(const std::string& message) {
  const std::size_t end = message.find_last_of("0123456789") + 1;
  return std::stol(message.substr(message.find_last_not_of("0123456789", end - 1) + 1));
}

}  // namespace

TEST_CASE("an oscillator and its gradient follow the closed form") {
  const Result result = gradient(oscillator_with({}), {"net.stiffness", "net.mass", "net.rest_length", "net.velocity"});
  const double by_frequency = -0.1 * std::sin(5.0);
  CHECK(relative_error(result.loss, 1 + 0.1 * std::cos(5.0)) < 1e-10);
  CHECK(relative_error(result.gradient.at("net.stiffness"), by_frequency * 5 / 100) < 1e-9);
  CHECK(relative_error(result.gradient.at("net.mass"), -by_frequency * 5 / 4) < 1e-9);
  CHECK(relative_error(result.gradient.at("net.rest_length"), 1 - std::cos(5.0)) < 1e-9);
  CHECK(relative_error(result.gradient.at("net.velocity"), Array({2, 2}, {0, 0, std::sin(5.0) / 5, 0})) < 1e-9);
  CHECK(relative_error(result.final.at("world.energy"), 0.25) < 1e-10);
}

TEST_CASE("actuation and force move the point of rest") {
  CHECK(relative_error(simulate(oscillator_with({"net.actuation=[0.1]"})).loss, 1.1) < 1e-12);
  CHECK(relative_error(simulate(oscillator_with({"net.force=[[9, 9], [5, 0]]"})).loss, 1.1) < 1e-12);
}

TEST_CASE("a pinned particle ignores its velocity") {
  const Array end = simulate(oscillator_with({"net.velocity=[3, 0]"})).final.at("net.position");
  CHECK(end[0] == 0.0);
  CHECK(relative_error(end[2], 1 + 0.1 * std::cos(5.0) + 0.6 * std::sin(5.0)) < 1e-10);
}

TEST_CASE("coincident ends give the gradient of a linear spring") {
  const Scene scene = oscillator_with({"net.position=[[0, 0], [0, 0]]", "net.rest_length=0"});
  CHECK(relative_error(gradient(scene, {"net.position.1.x"}).gradient.at("net.position.1.x"), std::cos(5.0)) < 1e-9);
  Scene crushed = sheet(4, 3, 3);
  crushed.set("net.position", Array::filled({12, 3}, 0.0));
  check_modes_agree(crushed, {"net.position", "net.stiffness"});
}

TEST_CASE("the kernel's transpose agrees with Jets through the scalar law") {
  for (const int dimension : {2, 3}) {
    CAPTURE(dimension);
    check_modes_agree(sheet(5, 3, dimension),
                      {"net.position", "net.velocity", "net.mass", "net.stiffness", "net.damping", "net.rest_length",
                       "net.actuation", "net.force", "world.gravity", "ball.position"});
    // Particle 1024 starts the second patch.
    check_modes_agree(sheet(40, 30, dimension), {"net.position.1022:1026", "net.velocity.1022:1026", "net.mass",
                                                 "net.stiffness", "net.damping", "net.rest_length.3990:4030"});
  }
}

TEST_CASE("threads do not change a bit") {
  const Scene scene = sheet(100, 100, 3);
  const std::vector<std::string> wrt{"net.velocity", "net.stiffness", "net.rest_length"};
  set_thread_count(1);
  const Result alone = gradient(scene, wrt);
  set_thread_count(4);
  const Result shared = gradient(scene, wrt);
  set_thread_count(0);
  CHECK(alone.final == shared.final);
  CHECK(alone.gradient == shared.gradient);
}

TEST_CASE("tethers between a net and a spinning box keep momentum and energy") {
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 1000 }
    integrator.type = "rk4"
    body.box = { shape = "box", size = [0.2, 0.3, 0.4], mass = 3, position = [-1, 0, 0], angular_velocity = [1, 2, 3], points = { hook = [0.1, 0.1, 0.2] } }
    model.net = { type = "spring", grid = { count = [2, 2, 2], size = 0.5 }, velocity = [0.5, 0, 0], mass = 0.25, stiffness = 40, springs = [[0, "box.hook"], ["box", 7]] })");
  const Values path =
      simulate(scene, {.rows = 2, .paths = {"world.energy", "net.center_of_mass", "box.position"}}).trajectory.values;
  CHECK(relative_error(path.at("world.energy")[1], path.at("world.energy")[0]) < 1e-7);
  const auto moment = [&](std::size_t row) {
    return 2 * path.at("net.center_of_mass")[3 * row] + 3 * path.at("box.position")[3 * row];
  };
  CHECK(relative_error(moment(1) - moment(0), 1.0) < 1e-10);
  CHECK(path.at("box.position")[3] > -0.9);
}

TEST_CASE("a spring may tie two bodies, with no particles") {
  const Result result = simulate(Scene::parse(R"(
    world = { duration = 1, steps = 500 }
    integrator.type = "rk4"
    body.post = { shape = "sphere", radius = 0.1, position = [0, 0], fixed = true }
    body.ball = { shape = "sphere", radius = 0.1, position = [1, 0], velocity = [0.5, 0] }
    model.cord = { type = "spring", springs = [["post", "ball"]], stiffness = 25 })"));
  CHECK(relative_error(result.final.at("ball.position")[0], 1 + 0.1 * std::sin(5.0)) < 1e-8);
}

TEST_CASE("particles with a radius bounce, and pass through each other") {
  const Result result = gradient(Scene::parse(R"(
    world = { duration = 1, steps = 100 }
    contact.restitution = 0.5
    plane.floor.normal = [0, 1]
    model.dust = { type = "spring", position = [[0, 0.6], [0, 0.65]], velocity = [[0, -1], [0, 0]], radius = 0.1 }
    loss.y = { type = "linear", of = "dust.position.0.y", value = 1 })"),
                                 {"dust.radius"});
  CHECK(relative_error(result.final.at("dust.position"), Array({2, 2}, {0, 0.35, 0, 0.65})) < 1e-9);
  CHECK(relative_error(result.gradient.at("dust.radius"), 1.5) < 1e-9);
}

TEST_CASE("a grid lays out its particles and springs") {
  const auto grid = [](const std::string& table) {
    return Scene::parse(
        "world = { gravity = [0, 0, 0], duration = 1, steps = 100 }\n"
        "model.net = { type = 'spring', stiffness = 1, grid = " +
        table + " }");
  };
  const Scene square = grid("{ count = [2, 2], size = [3, 4], axes = 'zx', origin = [0, 1, 0] }");
  CHECK(square.get("net.position") == Array({4, 3}, {0, 1, 0, 0, 1, 3, 4, 1, 0, 4, 1, 3}));
  CHECK(square.get("net.rest_length") == Array{3, 4, 5, 5, 4, 3});
  CHECK(grid("{ count = [64, 64], size = 1 }").get("net.rest_length").size() == 16002);
  CHECK(grid("{ count = [5], size = 1, bending = true }").get("net.rest_length").size() == 7);
  CHECK(grid("{ count = [2, 2, 2], size = 1, diagonals = false }").get("net.rest_length").size() == 12);
  CHECK(contains(error_of([&] { grid("{ count = [100000, 100000], size = 1 }"); }), "at most"));
  CHECK(contains(error_of([&] { grid("{ count = [2, 2], size = 1, axes = 'xx' }"); }), "different letters"));
  CHECK(contains(error_of([&] { grid("{ count = [2, 2], sise = 1 }"); }), "size"));
}

TEST_CASE("springs and pins may come from files") {
  const Scratch folder;
  const std::string springs = folder.write("springs.csv", "1,0\n").string(),
                    pins = folder.write("pins.csv", "0\n").string();
  CHECK(relative_error(simulate(oscillator_with({"net.springs='" + springs + "'", "net.pinned='" + pins + "'"})).loss,
                       1 + 0.1 * std::cos(5.0)) < 1e-10);
}

TEST_CASE("a wrong network is refused by its key") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"net.springs=[[0, 2]]", "from 0 to 1"}, {"net.springs=[[0, 0.5]]", "whole numbers"},
      {"net.springs=[[1, 1]]", "to itself"},   {"net.springs=[[0, 1, 1]]", "pair of ends"},
      {"net.springs=[[0, 'moon']]", "moon"},   {"net.pinned=[-1]", "net.pinned"},
      {"net.mass=[1, 2, 3]", "net.mass"},      {"net.stiffness=-1", "net.stiffness"},
      {"net.actuation=[-2]", "net.actuation"}, {"net.position=[0, 1]", "net.position"}};
  for (const auto& [setting, words] : cases) {
    const std::string message = error_of([&setting = setting] { simulate(oscillator_with({setting})); });
    CAPTURE(message);
    CHECK(contains(message, words));
  }
}

TEST_CASE("too long a step is refused with a number of steps that does, and a stable one is not") {
  // The fastest mode of a long chain has the frequency 2 sqrt(k / m), so the limit is 1 ms, or 1000 steps.
  Scene chain = Scene::parse(R"(
    world = { gravity = [0, 0], duration = 1, steps = 900 }
    integrator.type = "symplectic_euler"
    model.net = { type = "spring", grid = { count = [100], size = 100 }, stiffness = 1e6 })");
  const long advice = advised_steps(error_of([&] { simulate(chain); }));
  CHECK(advice >= 1000);
  CHECK(advice < 1500);

  // Here the quick bound asks for 2000 steps; the limit, from the mode of frequency 2 sqrt(2 k / m), is near 1414.
  Scene net = chain.configure("net.grid", "{ count = [12, 12], size = 12 }").configure("world.steps", "1500");
  jiggle(net, "net.velocity", 1e-3);
  const Array energy = simulate(net, {.rows = 2, .paths = {"world.energy"}}).trajectory.values.at("world.energy");
  CHECK(energy[1] < 10 * energy[0]);
}

}  // namespace saltus::test
