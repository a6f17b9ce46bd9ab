// Seeded properties of the contact models, on bodies of random shape that collide in free space.
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "scenes.hpp"

namespace saltus::test {
namespace {

/// Three bodies fly at the origin. Each has one moment of inertia, so that free flight keeps the energy exactly.
struct Encounter {
  std::vector<std::string> bodies;
  std::string contact;

  explicit Encounter(unsigned seed) {
    std::mt19937 random(seed);
    const auto unit = [&] { return std::uniform_real_distribution<double>(-1, 1)(random); };
    const auto near = [&](std::vector<double> numbers, double spread) {
      for (double& number : numbers) number += spread * unit();
      return fmt::format("[{}]", fmt::join(numbers, ", "));
    };
    const char* shapes[] = {"shape = 'sphere', radius = 0.15", "shape = 'box', size = [0.25, 0.2, 0.15]",
                            "shape = 'capsule', radius = 0.08, length = 0.2"};
    for (int i = 0; i < 3; ++i) {
      const double x = std::cos(2.1 * i);
      const double y = std::sin(2.1 * i);
      std::string body = fmt::format("body.{:c} = {{ inertia = 0.01, {}", 'a' + i, shapes[random() % 3]);
      body += fmt::format(", mass = {}", std::pow(3.0, unit()));
      body += ", position = " + near({0.3 * x, 0.3 * y, 0}, 0.03);
      body += ", velocity = " + near({-2 * x, -2 * y, 0}, 0.3);
      body += ", orientation = " + near({1, 0, 0, 0}, 1);
      bodies.push_back(body + ", angular_velocity = " + near({0, 0, 0}, 3) + " }");
    }
    const double restitution = std::clamp(0.5 + 0.8 * unit(), 0.0, 1.0);
    contact = fmt::format("contact = {{ restitution = {}, friction = {} }}", restitution, 0.4 + 0.4 * unit());
  }

  Scene scene(const std::string& model) const {
    const char* loss = "loss.end = { type = 'linear', of = 'a.position', value = [1, 2, 3] }";
    return under(model, 0.15, 150, fmt::format("{}\n{}\n{}", contact, loss, fmt::join(bodies, "\n")));
  }
};

Array momentum(const Scene& scene, const Values& state) {
  Array sum{0, 0, 0};
  for (const std::string body : {"a", "b", "c"}) {
    for (std::size_t i = 0; i < 3; ++i) sum[i] += scene.get(body + ".mass")[0] * state.at(body + ".velocity")[i];
  }
  return sum;
}

TEST_CASE("an impulse law conserves momentum and never adds energy") {
  for (unsigned seed = 0; seed < 25; ++seed) {
    for (const char* model : {"lcp", "convex", "impulse", "pbd"}) {
      CAPTURE(seed);
      CAPTURE(model);
      const Scene scene = Encounter(seed).scene(model);
      const Result result = simulate(scene, {.rows = 151, .paths = {"world.energy"}});
      CHECK_FALSE(result.impacts.empty());
      Values start;
      for (const char* path : {"a.velocity", "b.velocity", "c.velocity"}) start[path] = scene.get(path);
      CHECK(distance(momentum(scene, result.final), momentum(scene, start)) < 1e-10);

      const Array& energy = result.trajectory.values.at("world.energy");
      double gain = 0;
      for (std::size_t row = 1; row < energy.size(); ++row) gain = std::max(gain, energy[row] - energy[row - 1]);
      CHECK(gain < 1e-6 * energy[0]);
    }
  }
}

TEST_CASE("the order of the bodies changes nothing") {
  for (unsigned seed = 30; seed < 40; ++seed) {
    for (const std::string& model : all_models) {
      CAPTURE(seed);
      CAPTURE(model);
      Encounter swapped(seed);
      std::swap(swapped.bodies[0], swapped.bodies[2]);
      swapped.bodies[0][5] = 'a';  // The names change too, whether the core goes by the file or by the alphabet.
      swapped.bodies[2][5] = 'c';
      const Values first = simulate(Encounter(seed).scene(model)).final;
      const Values second = simulate(swapped.scene(model)).final;
      CHECK(distance(first.at("a.velocity"), second.at("c.velocity")) < 1e-6);
      CHECK(distance(first.at("b.angular_velocity"), second.at("b.angular_velocity")) < 1e-5);
    }
  }
}

TEST_CASE("forward and reverse mode agree under every model and integrator") {
  const std::vector<std::string> wrt{"b.velocity", "a.mass", "contact.friction", "contact.restitution"};
  unsigned seed = 50;
  for (const std::string& model : all_models) {
    for (const char* integrator : {"euler", "symplectic_euler", "verlet", "rk4"}) {
      CAPTURE(model);
      CAPTURE(integrator);
      const Scene scene = Encounter(++seed).scene(model).configure("integrator.type", integrator);
      const Values forward = gradient(scene, wrt, {Mode::forward}).gradient;
      const Values reverse = gradient(scene, wrt, {Mode::reverse}).gradient;
      for (const std::string& path : wrt) CHECK(distance(forward.at(path), reverse.at(path)) < 1e-9);
    }
  }
}

TEST_CASE("the gradient depends on neither the warm start nor the cap on iterations") {
  const std::vector<std::string> wrt{"box.velocity", "box.angular_velocity", "contact.friction"};
  for (const std::string model : {"toi", "lcp", "convex"}) {
    CAPTURE(model);
    Scene scene = under(model, 0.5, 250, lying_box);
    scene.set("box.velocity", {1.0, 0.3, 0}).set("box.angular_velocity", {0, 0, 4});
    const Result warm = gradient(scene, wrt);
    const std::string table = model == "toi" ? "contact.lcp" : "contact." + model;
    const Result cold =
        gradient(scene.configure(table + ".warm_start", "false").configure(table + ".iterations", "5000"), wrt);
    CHECK(cold.loss == doctest::Approx(warm.loss).epsilon(1e-8));
    for (const std::string& path : wrt) CHECK(distance(cold.gradient.at(path), warm.gradient.at(path)) < 1e-6);
  }
}

}  // namespace
}  // namespace saltus::test
