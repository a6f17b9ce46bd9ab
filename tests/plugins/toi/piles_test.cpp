// Seeded piles of mixed shapes that fall into a corner.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

constexpr int bodies = 5;
constexpr double half_width = 0.05;  // No shape is thinner than twice this.

Scene pile(unsigned seed, double duration) {
  std::mt19937 random(seed);
  const auto between = [&](double low, double high) {
    return low + (high - low) * static_cast<double>(random()) / 0x1p32;
  };
  const auto three = [&](double size) {
    return fmt::format("{}, {}, {}", between(-size, size), between(-size, size), between(-size, size));
  };
  std::string toml = fmt::format(R"(
    world = {{ gravity = [-2, -2, -9.8], duration = {}, steps = {} }}
    contact = {{ restitution = {}, friction = {} }}
    plane.ground.normal = [0, 0, 1]
    plane.left = {{ normal = [1, 0, 0], point = [-0.25, 0, 0] }}
    plane.back = {{ normal = [0, 1, 0], point = [0, -0.25, 0] }}
    loss.where = {{ type = "target", of = "b2.position", value = [0, 0, 0] }}
  )",
                                 duration, std::lround(duration * 500), between(0, 0.7), between(0, 0.8));
  const std::array shapes{"shape = 'sphere', radius = 0.07", "shape = 'box', size = [0.16, 0.12, 0.1]",
                          "shape = 'capsule', radius = 0.05, length = 0.1"};
  for (int i = 0; i < bodies; ++i) {
    toml += fmt::format(
        "body.b{} = {{ {}, mass = {}, position = [{}, {}, {}], orientation = [1, {}], velocity = [{}], "
        "angular_velocity = [{}] }}\n",
        i, shapes[random() % 3], between(0.5, 3), between(-0.08, 0.08), between(-0.08, 0.08), 0.12 + 0.23 * i, three(1),
        three(0.5), three(3));
  }
  return Scene::parse(toml);
}

double distance(const Array& a, const Array& b, std::size_t row) {
  return std::hypot(a[3 * row] - b[3 * row], a[3 * row + 1] - b[3 * row + 1], a[3 * row + 2] - b[3 * row + 2]);
}

/// Balls of radius 0.05 that touch in a cubic lattice, and close in on its middle.
std::string lattice(int side, int layers) {
  std::mt19937 random(1);
  const auto speed = [&](int cell, int cells) {
    return 0.1 * (0.5 * (cells - 1) - cell) + 0.08 * (static_cast<double>(random()) / 0x1p32 - 0.5);
  };
  std::string toml;
  for (int i = 0; i < side * side * layers; ++i) {
    const int x = i % side, y = i / side % side, z = i / side / side;
    const std::array velocity{speed(x, side), speed(y, side), speed(z, layers)};
    toml += fmt::format("body.b{} = {{ shape = 'sphere', radius = 0.05, position = [{}, {}, {}], velocity = [{}] }}\n",
                        i, 0.1 * x + 0.05, 0.1 * y + 0.05, 0.1 * z + 0.05, fmt::join(velocity, ", "));
  }
  return toml;
}

}  // namespace

TEST_CASE("sweeps solve a large impact, warn, and have its derivative in both modes") {
  for (const std::string law : {"lcp", "convex"}) {
    CAPTURE(law);
    const Scene scene = Scene::parse(fmt::format(R"(
      world = {{ duration = 1e-3, steps = 1 }}
      contact = {{ friction = 0.01, rolling_friction = 0, toi.law = "{0}", {0}.iterations = 1000 }}
      loss.it = {{ type = "linear", of = "b1.velocity", value = [1, 2, 3] }}
    )",
                                                 law) +
                                     lattice(5, 5));
    const std::vector<std::string> wrt{"b0.velocity.x", "b1.mass", "contact.friction", "contact.rolling_friction"};
    const Result reverse = gradient(scene, wrt, {.mode = Mode::reverse});
    CHECK(reverse.approximate_steps == 1);
    CHECK(any_contains(reverse.warnings, "too many contacts are coupled"));
    const Values forward = gradient(scene, wrt, {.mode = Mode::forward}).gradient;
    // With so many iterations Newton's method is afforded, and the derivative comes from its factors.
    const Values factored = gradient(Scene(scene).configure("contact." + law + ".iterations", "20000"), wrt).gradient;
    for (const std::string& path : wrt) {
      CAPTURE(path);
      CHECK(relative_error(reverse.gradient.at(path), forward.at(path)) < 1e-9);
      CHECK(relative_error(reverse.gradient.at(path), factored.at(path)) < 1e-2);
    }
  }
}

TEST_CASE("a large pile comes to rest on the floor, which carries its weight") {
  const Result result = simulate(Scene::parse(R"(
    world = { gravity = [0, 0, -9.8], duration = 0.1, steps = 50 }
    contact.friction = 0
    plane.floor.normal = [0, 0, 1]
    plane.west.normal = [1, 0, 0]
    plane.south.normal = [0, 1, 0]
    plane.east = { normal = [-1, 0, 0], point = [0.6, 0, 0] }
    plane.north = { normal = [0, -1, 0], point = [0, 0.6, 0] }
  )" + lattice(6, 5)),
                                 {.rows = 2, .paths = {"floor.contact_force"}});
  CHECK(result.approximate_steps > 0);
  CHECK(result.trajectory.values.at("floor.contact_force")[5] == doctest::Approx(-180 * 9.8).epsilon(1e-3));
  CHECK(result.final.at("b179.position")[2] == doctest::Approx(0.45).epsilon(1e-4));
}

TEST_CASE("a tall stack that is pushed along has the derivative of one sliding body, in both modes") {
  std::string toml = R"(
    world = { gravity = [0, 0, -9.8], duration = 0.01, steps = 2 }
    contact.friction = 0.5
    plane.ground.normal = [0, 0, 1]
    pair.icy = { between = ["ground", "b0"], friction = 0 }
    loss.speed = { type = "linear", of = "b29.velocity", value = [1, 0, 0] }
  )";
  for (int i = 0; i < 30; ++i) {
    toml +=
        fmt::format("body.b{} = {{ shape = 'box', size = [1, 1, 0.1], position = [0, 0, {}], force = [{}, 0, 0] }}\n",
                    i, 0.05 + 0.1 * i, i == 0 ? 3 : 0);
  }
  for (const Mode mode : {Mode::forward, Mode::reverse}) {
    // The speed is force * time / mass.
    const Result result = gradient(Scene::parse(toml), {"b7.mass"}, {.mode = mode});
    CHECK(result.gradient.at("b7.mass")[0] / (-3 * 0.01 / (30 * 30)) == doctest::Approx(1.0).epsilon(1e-6));
  }
}

TEST_CASE("piles gain no energy, and do not tunnel") {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    const Scene scene = pile(seed, 1.2);
    const Trajectory path = simulate(scene, {.rows = 601}).trajectory;
    const Array& energy = path.values.at("world.energy");
    double rise = 0;
    double lowest = energy[0];
    double nearest_plane = 1;
    double nearest_pair = 1;
    for (std::size_t row = 0; row < energy.size(); ++row) {
      rise = std::max(rise, energy[row] - lowest);
      lowest = std::min(lowest, energy[row]);
      for (int i = 0; i < bodies; ++i) {
        const Array& at = path.values.at(fmt::format("b{}.position", i));
        nearest_plane = std::min({nearest_plane, at[3 * row] + 0.25, at[3 * row + 1] + 0.25, at[3 * row + 2]});
        for (int j = 0; j < i; ++j)
          nearest_pair = std::min(nearest_pair, distance(at, path.values.at(fmt::format("b{}.position", j)), row));
      }
    }
    CHECK(rise < 1e-4 * energy[0]);  // Free tumbling and rolling keep their energy to the step's accuracy only.
    CHECK(nearest_plane > half_width - 1e-5);
    CHECK(nearest_pair > 2 * half_width - 1e-5);
  }
}

TEST_CASE("a pile's gradient is that of its loss, and stays as the step shrinks, unless it warns") {
  const std::string path = "b2.velocity";
  int checked = 0;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    CAPTURE(seed);
    Scene scene = pile(seed, 0.4).configure("world.steps", "1600");
    const Result result = gradient(scene, {path}, {.mode = Mode::reverse});
    if (!result.warnings.empty()) continue;
    ++checked;
    const Array& derivative = result.gradient.at(path);
    CHECK(relative_error(derivative, gradient(scene, {path}, {.mode = Mode::finite}).gradient.at(path)) < 0.02);
    CHECK(relative_error(derivative, gradient(scene.configure("world.steps", "6400"), {path}).gradient.at(path)) <
          0.02);
  }
  CHECK(checked >= 4);
}

TEST_CASE("the gradient depends on neither the solver's warm start nor its iteration cap") {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    const Scene scene = pile(seed, 0.4);
    const auto derivative = [](const Scene& of) { return gradient(of, {"b2.velocity"}).gradient.at("b2.velocity"); };
    CHECK(relative_error(derivative(Scene(scene).configure("contact.lcp.warm_start", "false")), derivative(scene)) <
          1e-5);
    CHECK(relative_error(derivative(Scene(scene).configure("contact.lcp.iterations", "100000")), derivative(scene)) <
          1e-5);
  }
}
