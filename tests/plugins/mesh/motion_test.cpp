// Cylinders, ellipsoids and meshes in motion, against closed forms and conservation of energy.
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

constexpr double g = 9.8, radius = 0.05;
/// s: for curved motions, whose error falls as the square of the step.
constexpr double fine_step = 2e-4;
const std::string ground = "plane.ground.normal = [0, 0, 1]\n";
const std::string table = "body.table = { shape = 'box', size = [1, 1, 0.2], fixed = true, position = [0, 0, -0.1] }\n";
const std::string can = "shape = 'cylinder'\nradius = 0.05\nlength = 0.12\n";
const std::string standing_can = can + "orientation = [1, 0, -1, 0]\n";

/// The loss is x + y + z of the body `a`'s velocity.
std::string scene_of(double duration, double friction, const std::string& others, const std::string& body,
                     double step = 0.002) {
  return fmt::format(
      "world = {{ gravity = [0, 0, -9.8], duration = {}, step = {} }}\ncontact.friction = {}\n"
      "loss.sum = {{ type = 'linear', of = 'a.velocity', value = [1, 1, 1] }}\n{}[body.a]\n{}",
      duration, step, friction, others, body);
}

Result run(const Scene& scene, const std::vector<std::string>& wrt = {"a.velocity"}) {
  Result result = gradient(scene, wrt);
  CHECK(result.approximate_steps == 0);
  return result;
}

}  // namespace

TEST_CASE("a cylinder stands still on the floor, over an edge and on another") {
  const std::string below =
      "body.b = { shape = 'cylinder', radius = 0.05, length = 0.12, fixed = true, "
      "orientation = [1, 0, -1, 0], position = [0.48, 0, -0.06] }\n";
  for (const std::string& others : {ground, table, below}) {
    const Result result = run(Scene::parse(scene_of(1, 0.5, others, standing_can + "position = [0.48, 0, 0.06]")));
    CHECK(relative_error(result.final.at("a.position"), {0.48, 0, 0.06}) < 1e-9);
  }
}

TEST_CASE("a standing cylinder slows by the friction on its rim") {
  const std::string body = standing_can + "position = [0, 0, 0.06]\n";
  const Result slid = run(Scene::parse(scene_of(0.5, 0.3, ground, body + "velocity = [0.8, 0.6, 0]")));
  CHECK(relative_error(slid.final.at("a.position"), {0.8 / (0.6 * g), 0.6 / (0.6 * g), 0.06}) < 1e-7);
  const Result spun = run(Scene::parse(scene_of(0.5, 0.3, ground, body + "angular_velocity = [0, 0, 100]")));
  CHECK(relative_error(spun.final.at("a.angular_velocity"), {0, 0, 100 - 0.5 * 2 * 0.3 * g / radius}) < 1e-5);
}

TEST_CASE("a smooth log slides over an edge, and leaves where the edge stops pushing") {
  // With v^2 = u^2 + 2 g r (1 - cos) on the edge, it leaves at v^2 = g r cos.
  const auto forward_speed = [](double u, double r) {
    const double cosine = (2 + u * u / (g * r)) / 3;
    return std::sqrt(g * r * cosine) * cosine;
  };
  Scene scene =
      Scene::parse(scene_of(0.5, 0, table, can + "position = [0, 0.45, 0.05]\nvelocity = [0, 0.2, 0]", fine_step));
  scene.set("sum.value", {0, 1, 0});
  const Result result = run(scene);
  CHECK(result.loss == doctest::Approx(forward_speed(0.2, radius)).epsilon(1e-6));
  const double by_speed = (forward_speed(0.2 + 1e-6, radius) - forward_speed(0.2 - 1e-6, radius)) / 2e-6;
  CHECK(result.gradient.at("a.velocity")[1] == doctest::Approx(by_speed).epsilon(1e-4));
}

TEST_CASE("a cylinder that rolls on its rim keeps its energy") {
  // It leans by 0.6 rad, and turns about the point of its rim that touches.
  const double tilt = 0.6, turn = 0.5 * (tilt - std::numbers::pi / 2), spin = 12;
  const double height = 0.06 * std::cos(tilt) + radius * std::sin(tilt);
  const double inward = radius * std::cos(tilt) - 0.06 * std::sin(tilt);
  const std::string body = fmt::format(
      "{}position = [0, 0, {}]\norientation = [{}, 0, {}, 0]\n"
      "angular_velocity = [{}, 0, {}]\nvelocity = [0, {}, 0]",
      can, height, std::cos(turn), std::sin(turn), 3.0, spin, -spin * inward - 3.0 * height);
  const auto energy_at = [&](double time) {
    return run(Scene::parse(scene_of(time, 5, ground, body, fine_step))).final.at("world.energy");
  };
  CHECK(relative_error(energy_at(0.2), energy_at(0.002)) < 1e-6);
}

TEST_CASE("an ellipsoid rocks at the frequency of its curvature") {
  const double a = 0.15, c = 0.05, spin = 1e-3;
  const double frequency = std::sqrt(g * (a * a / c - c) / ((a * a + c * c) / 5 + c * c));
  const std::string body = fmt::format(
      "shape = 'ellipsoid'\nsize = [0.3, 0.2, 0.1]\nposition = [0, 0, 0.05]\nangular_velocity = [0, {}, 0]\nvelocity = "
      "[{}, 0, 0]",
      spin, spin * c);
  for (const std::string& others : {ground, table}) {
    const Result result = run(Scene::parse(scene_of(0.5, 1, others, body, fine_step)));
    CHECK(result.final.at("a.angular_velocity")[1] / spin == doctest::Approx(std::cos(0.5 * frequency)).epsilon(1e-4));
  }
}

TEST_CASE("a box from a file slides off a table as a box does") {
  const Scratch folder;
  std::string corners;
  for (int i = 0; i < 8; ++i)
    corners += fmt::format("v {} {} {}\n", (i & 1) * 0.25, (i & 2) * 0.0625, (i & 4) * 0.03125);
  folder.write("box.obj", corners + "f 1 3 4 2\nf 5 6 8 7\n");
  const auto slide = [&](const std::string& shape) {
    const std::string motion = "position = [0.3, 0, 0.0625]\nvelocity = [1.2, 0.2, 0]\nangular_velocity = [0, 0, 2]";
    return run(Scene::load(folder.write("scene.toml", scene_of(0.5, 0.2, table, shape + motion))));
  };
  const Result box = slide("shape = 'box'\nsize = [0.25, 0.125, 0.125]\n");
  const Result mesh = slide("shape = 'mesh'\nfile = 'box.obj'\n");
  CHECK(box.final.at("a.position")[2] < -0.1);
  CHECK(relative_error(mesh.final.at("a.angular_velocity"), box.final.at("a.angular_velocity")) < 1e-5);
  CHECK(relative_error(mesh.gradient.at("a.velocity"), box.gradient.at("a.velocity")) < 1e-4);
}

}  // namespace saltus::test
