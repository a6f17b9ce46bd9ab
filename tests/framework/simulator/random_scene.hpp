// Seeded scenes with two bodies, a spring model and an arm, in any units of length and mass.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <random>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus::test {

struct Recipe {
  unsigned seed = 0;
  std::string contact;  ///< The contact model; if empty, nothing touches. "mixed" is toi with pairs' laws.
  std::string integrator = "verlet";
  double length = 1, mass = 1;  ///< What multiplies every length, and every mass.
};

/// A box or a capsule and a ball land on the ground, bounce and slide. Three particles hang from the ball and land too.
/// An arm of two links is driven against its limit and the ground. Its torque changes with time.
class RandomScene {
 public:
  static constexpr long steps = 60, pieces = 6;
  static constexpr double step = 0.002;

  explicit RandomScene(const Recipe& recipe) : recipe_(recipe), random_(recipe.seed) {
    std::string text = fmt::format("world = {{ duration = {}, steps = {}, gravity = [0, 0, {}] }}\n", steps * step,
                                   steps, -9.8 * recipe.length);
    for (const auto table :
         {&RandomScene::contact, &RandomScene::bodies, &RandomScene::springs, &RandomScene::arm, &RandomScene::losses})
      text += (this->*table)();
    scene = Scene::parse(text).configure("integrator.type", recipe.integrator);
  }

  Scene scene;

 private:
  double draw(double middle, double spread) {
    return middle + spread * (2.0 * static_cast<double>(random_()) / std::mt19937::max() - 1.0);
  }
  std::string near(std::vector<double> numbers, double spread, double unit = 1) {
    for (double& number : numbers) number = unit * draw(number, spread);
    return fmt::format("[{}]", fmt::join(numbers, ", "));
  }

  std::string contact() {
    std::string text = fmt::format("contact.restitution = {}\n", draw(0.3, 0.2));
    text += fmt::format("contact.friction = {}\n", draw(0.4, 0.2));
    if (recipe_.contact.empty()) return text;
    text += "plane.ground.normal = [0, 0, 1]\n";
    if (recipe_.contact == "mixed") return text + mixed_laws();
    text += fmt::format("contact.type = '{}'\n", recipe_.contact);
    if (recipe_.contact != "compliant") return text;
    return text + fmt::format("contact.compliant = {{ stiffness = {}, creep_speed = {} }}\n", 1e4 * recipe_.mass,
                              1e-4 * recipe_.length);
  }

  /// Under toi: one body has a soft law with memory, the other a spring and a damper, and the arm a hard law.
  std::string mixed_laws() const {
    const double m = recipe_.length;
    return fmt::format(
        "pair.rough = {{ between = ['a', 'ground'], law = 'lugre', stiffness = {}, dissipation = {}, "
        "bristle_stiffness = {}, speed = {} }}\n"
        "pair.soft = {{ between = ['b', 'ground'], law = 'compliant', stiffness = {}, creep_speed = {} }}\n"
        "pair.hard = {{ between = ['arm', 'ground'], law = 'stribeck', speed = {} }}\n",
        2e4 * recipe_.mass, 2 / m, 200 / m, 0.05 * m, 1e4 * recipe_.mass, 1e-4 * m, 0.05 * m);
  }

  std::string bodies() {
    const double m = recipe_.length;
    std::string text = recipe_.seed % 2 == 0
                           ? "body.a = { shape = 'box', size = " + near({0.12, 0.1, 0.08}, 0.005, m)
                           : fmt::format("body.a = {{ shape = 'capsule', radius = {}, length = {}", 0.045 * m, 0.1 * m);
    text += ", position = " + near({0, 0, 0.085}, 0.002, m);
    text += ", velocity = " + near({0.3, 0, -0.8}, 0.2, m);
    text += ", orientation = " + near({1, 0, 0, 0}, 0.1);
    text += ", angular_velocity = " + near({0, 0, 0}, 2);
    text += fmt::format(", mass = {} }}\n", draw(2, 0.5) * recipe_.mass);
    text += fmt::format("body.b = {{ shape = 'sphere', radius = {}, mass = {}", 0.05 * m, draw(1, 0.3) * recipe_.mass);
    text += ", position = " + near({recipe_.contact.empty() ? 1 : 0.17, 0, 0.06}, 0.004, m);
    return text + ", velocity = " + near({-0.8, 0, 0}, 0.1, m) + " }\n";
  }

  std::string springs() {
    const double m = recipe_.length;
    std::string text = "model.net = { type = 'spring', springs = [[0, 1], [1, 2], [0, 2], [0, 'b']], position = [";
    for (const double x : {0.3, 0.4, 0.35}) text += near({x, 0.3, x == 0.35 ? 0.12 : 0.04}, 0.01, m) + ',';
    return text + fmt::format("], mass = {}, stiffness = {}, damping = {}, radius = {} }}\n", 0.5 * recipe_.mass,
                              draw(100, 30) * recipe_.mass, 0.5 * recipe_.mass, 0.02 * m);
  }

  std::string arm() {
    const double m = recipe_.length;
    const double inertia = recipe_.mass * m * m;
    std::string urdf = "<robot name='arm'><link name='l0'/>";
    for (int link = 1; link <= 2; ++link) {
      urdf += fmt::format(
          "<link name='l{0}'><inertial><origin xyz='{2} 0 0'/><mass value='{3}'/>"
          "<inertia ixx='{4}' iyy='{4}' izz='{4}' ixy='0' ixz='0' iyz='0'/></inertial></link>"
          "<joint name='j{0}' type='revolute'><parent link='l{1}'/><child link='l{0}'/><origin xyz='{5} 0 0'/>"
          "<axis xyz='0 1 0'/><limit lower='-{6}' upper='{6}'/></joint>",
          link, link - 1, 0.1 * m, recipe_.mass, 0.01 * inertia, link == 1 ? 0 : 0.2 * m,
          recipe_.contact.empty() || recipe_.contact == "compliant" ? 3 : 0.15);
    }
    std::string text = fmt::format(
        "model.arm = {{ type = 'arm', urdf = '{}', base_position = [0, {}, {}], damping = {}, "
        "shapes = [{{ link = 'l2', shape = 'sphere', radius = {}, position = [{}, 0, 0] }}], torque = [",
        folder_.write("arm.urdf", urdf + "</robot>").string(), -m, 0.06 * m, 0.02 * inertia, 0.03 * m, 0.2 * m);
    for (long piece = 0; piece < pieces; ++piece) text += near({0.3, -0.5}, 0.3, inertia) + ',';
    return text + "], position = " + near({0, 0}, 0.02) + " }\n";
  }

  std::string losses() {
    std::string text;
    int count = 0;
    for (const std::string path :
         {"a.position", "a.angular_velocity", "b.velocity", "net.position.1", "arm.l2.position"}) {
      text += fmt::format("loss.l{} = {{ type = 'linear', of = '{}', value = {} }}\n", ++count, path,
                          near({0, 0, 0}, 1, path == "a.angular_velocity" ? 0.1 : 1 / recipe_.length));
    }
    return text;
  }

  Recipe recipe_;
  std::mt19937 random_;
  Scratch folder_;
};

}  // namespace saltus::test
