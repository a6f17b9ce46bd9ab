// Each integrator against closed forms: halving the step divides the error by 2 to the power of its order.
#include <cmath>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

void check_orders(Scene scene, const std::string& path, const Array& exact) {
  const std::vector<std::pair<std::string, int>> orders{
      {"euler", 1}, {"symplectic_euler", 1}, {"verlet", 2}, {"rk4", 4}};
  for (const auto& entry : orders) {
    CAPTURE(entry.first);
    scene.configure("integrator.type", entry.first);
    const auto error = [&](int steps) {
      scene.configure("world.steps", std::to_string(steps));
      const Array rows = simulate(scene, {.rows = 2, .paths = {path}}).trajectory.values.at(path);
      const auto last_row = rows.data.end() - static_cast<std::ptrdiff_t>(exact.size());
      return relative_error({exact.shape, {last_row, rows.data.end()}}, exact);
    };
    CHECK(std::abs(std::log2(error(200) / error(400)) - entry.second) < 0.15);
  }
}

/// Turns `v` by the rotation vector `turn` (Rodrigues).
Array turned(const Array& turn, const Array& v) {
  const double angle = std::hypot(turn[0], turn[1], turn[2]);
  const double along = (turn[0] * v[0] + turn[1] * v[1] + turn[2] * v[2]) / (angle * angle);
  Array out = v;
  for (std::size_t i = 0; i < 3; ++i) {
    const double across = (turn[(i + 1) % 3] * v[(i + 2) % 3] - turn[(i + 2) % 3] * v[(i + 1) % 3]) / angle;
    out[i] = v[i] * std::cos(angle) + across * std::sin(angle) + along * turn[i] * (1 - std::cos(angle));
  }
  return out;
}

}  // namespace

TEST_CASE("integrators keep their order on a damped spring") {
  // x'' + 2 x' + 26 x = 0 has the roots -1 +- 5i.
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 200 }
    model.net = { type = "spring", position = [[0, 0], [1.5, 0]], springs = [[0, 1]], pinned = [0], stiffness = 26, damping = 2, rest_length = 1 })");
  const double x = 0.5 * std::exp(-1.0) * (std::cos(5.0) + std::sin(5.0) / 5);
  check_orders(scene, "net.position", {{2, 2}, {0, 0, 1 + x, 0}});
}

TEST_CASE("integrators keep their order on a tumbling box") {
  // With moments (5, 5, 2) and spin (2, 0, 5), the momentum is L = (10, 0, 10). The box turns about its own z axis
  // at 10 / 2 - 10 / 5 = 3 rad/s, while that axis turns about L at L / 5.
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 200 }
    body.box = { shape = "box", size = [1, 1, 2], mass = 12, angular_velocity = [2, 0, 5], points = { corner = [0.5, 0.5, 1] } })");
  check_orders(scene, "box.corner.position", turned({2, 0, 2}, turned({0, 0, 3}, {0.5, 0.5, 1})));
}

}  // namespace saltus::test
