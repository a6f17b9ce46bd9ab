#include "tasks.hpp"

#include <complex>
#include <functional>
#include <numbers>

#include "scenes.hpp"

namespace paper {
namespace {

// Each closed form is differentiated by a complex step, f'(x) = Im f(x + ih) / h, which is exact to rounding.
using Number = std::complex<double>;
using Numbers = std::vector<Number>;

constexpr double root_two = std::numbers::sqrt2;
constexpr double piece = 1.0 / 480;            // s, the length of one piece of a force.
constexpr double strike_gap = root_two - 0.4;  // m, between the balls' surfaces.
constexpr double strike_effort_weight = 0.1;

Number square(Number x) { return x * x; }

/// Motion along a line under a constant acceleration.
struct Flight {
  Number position, velocity;

  Flight after(Number time, Number acceleration) const {
    return {position + time * (velocity + 0.5 * time * acceleration), velocity + time * acceleration};
  }
  /// How long until it has gone `distance`, in the direction in which it moves.
  Number time_to_go(Number distance, Number acceleration) const {
    const Number speed = std::sqrt(square(velocity) + 2.0 * acceleration * distance);
    return 2.0 * distance / (velocity + (velocity.real() < 0 ? -speed : speed));
  }
};

/// The final height, from the height, the vertical velocity, the first piece of the force, restitution and mass.
Number bounce_loss(const Numbers& x) {
  const Flight pushed = Flight{x[0], x[1]}.after(piece, x[2] / x[4]);
  const Number impact = piece + pushed.time_to_go(0.1 - pushed.position, 0.0);
  return 0.1 - x[3] * pushed.velocity * (1.0 - impact);
}

/// The squared miss, from the height, the two velocities, restitution and mass. The two axes are independent.
Number throw_loss(const Numbers& x) {
  const double duration = 0.6;
  const double gravity = -9.8;
  const Number at_wall = (1.65 + 0.5) / x[1];
  const Number across = 1.65 - x[3] * x[1] * (duration - at_wall);
  const Flight falling{x[0], x[2]};
  const Number at_ground = falling.time_to_go(0.1 - x[0], gravity);
  const Flight rising{0.1, -x[3] * falling.after(at_ground, gravity).velocity};
  return square(across + 2.0) + square(rising.after(duration - at_ground, gravity).position - 1.5);
}

/// From the cue's x, its velocity along x, the first piece's force along x, restitution and the struck ball's mass.
/// All moves along the diagonal. By symmetry a change across it has no effect to first order, so only its part
/// along the diagonal is kept.
Number strike_loss(const Numbers& x) {
  const double force = 3 * root_two;
  const Number first_force = (x[2] + 3.0) / root_two;
  const Flight pushed = Flight{(x[0] + 2.0) / root_two, x[1] / root_two}.after(piece, first_force);
  const Number run_up = pushed.time_to_go(strike_gap - pushed.position, force);
  const Number struck_speed = (1.0 + x[3]) / (1.0 + x[4]) * pushed.after(run_up, force).velocity;
  const Number miss = root_two - struck_speed * (1.0 - piece - run_up);
  return square(miss) + strike_effort_weight * (square(first_force) * piece + force * force * (1 - piece));
}

Task solved(Task task, const std::function<Number(const Numbers&)>& loss) {
  constexpr double step = 1e-30;
  Numbers x;
  for (const std::string& path : task.paths) x.emplace_back(task.scene.get(path)[0]);
  task.exact_loss = loss(x).real();
  for (Number& number : x) {
    number.imag(step);
    task.exact_gradient.push_back(loss(x).imag() / step);
    number.imag(0);
  }
  return task;
}

/// The cheapest force that covers the gap d in the time t and ends at the speed v is linear in time, and its
/// integral of squares is (4 v^2 t^2 - 12 d v t + 12 d^2) / t^3. The loss is then quadratic in v.
BestStrike strike_at(double t) {
  const double d = strike_gap;
  const double w = strike_effort_weight;
  const double v = (root_two * (1 - t) + 6 * w * d / (t * t)) / ((1 - t) * (1 - t) + 4 * w / t);
  const double miss = root_two - v * (1 - t);
  return {.impact_time = t,
          .loss = miss * miss + w * (4 * v * v * t * t - 12 * d * v * t + 12 * d * d) / (t * t * t),
          .start = (6 * d - 2 * v * t) / (t * t) / root_two,
          .rate = (6 * v * t - 12 * d) / (t * t * t) / root_two};
}

}  // namespace

BestStrike best_strike() {
  double early = 0.1;
  double late = 0.9;
  while (late - early > 1e-9) {
    const double third = (late - early) / 3;
    if (strike_at(early + third).loss < strike_at(late - third).loss) {
      late -= third;
    } else {
      early += third;
    }
  }
  return strike_at(early);
}

std::vector<Task> tasks() {
  using saltus::Scene;
  return {
      solved({.name = "bounce",
              .title = "Task 1, the bounce: the final height",
              .scene = Scene::parse(bounce_toml),
              .paths = {"ball.position.y", "ball.velocity.y", "ball.force.0.y", "contact.restitution", "ball.mass"}},
             bounce_loss),
      solved({.name = "throw",
              .title = "Task 2, the throw: the squared miss",
              .scene = Scene::parse(throw_toml),
              .paths = {"ball.position.y", "ball.velocity.x", "ball.velocity.y", "contact.restitution", "ball.mass"},
              .rate = 0.01,
              .variable = "ball.velocity"},
             throw_loss),
      solved({.name = "strike",
              .title = "Task 3, the strike: the squared miss plus the effort",
              .scene = Scene::parse(strike_toml),
              .paths = {"cue.position.x", "cue.velocity.x", "cue.force.0.x", "contact.restitution", "struck.mass"},
              .rate = 10,
              .variable = "cue.force",
              .least_loss = best_strike().loss},
             strike_loss)};
}

}  // namespace paper
