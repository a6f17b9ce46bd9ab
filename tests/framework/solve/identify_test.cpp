// Error bars, priors and real bodies, on motion that is known in closed form.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <saltus/fit.hpp>

#include "jobs/fit/noise.hpp"
#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

namespace {

/// Gaussian, with a correlation from each number to the next.
std::vector<double> noise(std::size_t count, double deviation, double correlation, unsigned seed) {
  std::mt19937 engine(seed);
  const auto uniform = [&] { return (static_cast<double>(engine()) + 0.5) * 0x1p-32; };
  std::vector<double> numbers;
  for (std::size_t i = 0; i < count; ++i) {
    const double radius = deviation * std::sqrt(-2 * std::log(uniform()));
    const double fresh = radius * std::cos(2 * std::numbers::pi * uniform());
    numbers.push_back(i == 0 ? fresh : correlation * numbers.back() + std::sqrt(1 - correlation * correlation) * fresh);
  }
  return numbers;
}

Scene pushed(const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { gravity = [0, -9], duration = 1, steps = 10 }
    body.puck = { shape = "sphere", radius = 0.1, position = [0, 0], force = [1, 0] }
    loss.path = { type = "tracking", of = "puck.position" }
    optimize = { variables = ["puck.force.x", "world.gravity.y"], starts = 1 })",
                      {.overrides = overrides});
}

struct Sensor {
  double deviation = 0, correlation = 0;
  double y_factor = 1;  ///< How much noisier y is than x.
  unsigned seed = 0;
};

/// An acceleration of (2, -10) from rest, with noise on the velocities too.
Recording flight(const Sensor& sensor = {}) {
  constexpr std::size_t rows = 200;
  Recording recording{.name = "flight"};
  Array &position = recording.values["puck.position"], &velocity = recording.values["puck.velocity"];
  position = velocity = Array::filled({rows, 2}, 0.0);
  for (std::size_t row = 0; row < rows; ++row) recording.time.push_back(static_cast<double>(row) / rows);
  for (unsigned axis = 0; axis < 2; ++axis) {
    const double acceleration = axis == 0 ? 2 : -10, deviation = sensor.deviation * (axis == 0 ? 1 : sensor.y_factor);
    const std::vector<double> off = noise(rows, deviation, sensor.correlation, 4 * sensor.seed + axis);
    const std::vector<double> rate_off = noise(rows, 10 * deviation, sensor.correlation, 4 * sensor.seed + axis + 2);
    for (std::size_t row = 0; row < rows; ++row) {
      position[2 * row + axis] = acceleration * std::pow(recording.time[row], 2) / 2 + off[row];
      velocity[2 * row + axis] = acceleration * recording.time[row] + rate_off[row];
    }
  }
  return recording;
}

double number(const Values& values, const std::string& path) { return values.at(path)[0]; }

Scene top(const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { duration = 1, steps = 100 }
    body.top = { shape = "sphere", radius = 1, inertia = [2, 2, 3], torque = [1, 1, 1], position = [0, 0, 0] }
    body.other = { shape = "sphere", radius = 1, position = [9, 0, 0] }
    loss.spin = { type = "tracking", of = "top.angular_velocity" }
    optimize.starts = 1)",
                      {.overrides = overrides});
}

/// A torque of 1 about each axis, too briefly for the axes to couple.
Recording spin_up(const Array& inertia) {
  Recording recording{.name = "spin", .time = {0, 1e-3, 2e-3}};
  Array& spin = recording.values["top.angular_velocity"] = Array(Extents{3, 3}, {});
  for (const double time : recording.time) {
    for (const double moment : inertia.data) spin.data.push_back(time / moment);
  }
  return recording;
}

bool is_real(const Array& moments) {
  return 2 * std::ranges::max(moments.data) <= moments[0] + moments[1] + moments[2];
}

}  // namespace

TEST_CASE("the noise of a series is found under its motion and its jumps, filtered or not") {
  for (const double correlation : {0.0, 0.9}) {
    std::vector<double> series = noise(4000, 0.01, correlation, 1);
    for (std::size_t i = 0; i < series.size(); ++i)
      series[i] += std::sin(0.002 * static_cast<double>(i)) + (i > 999 ? 5 : 0);
    CHECK(noise_of_first(series) == Approx(0.01).epsilon(0.25).scale(0));
  }
}

TEST_CASE("the long-run variance of residuals is that of their process") {
  CHECK(model_errors(noise(4000, 1, 0, 1)).persistent == 0);
  const double found = model_errors(noise(40000, 1, 0.8, 1)).long_run_variance(), exact = 1.8 / 0.2;
  CHECK(found > 0.8 * exact);
  CHECK(found < 2 * exact);
}

TEST_CASE("by default, 95% intervals hold the truth: with a noisy first row, unequal noise, and noise that persists") {
  for (Sensor sensor : {Sensor{1e-3}, Sensor{1e-3, 0, 20}, Sensor{1e-3, 0.9}}) {
    CAPTURE(sensor.correlation);
    CAPTURE(sensor.y_factor);
    constexpr unsigned draws = 60;
    int covered = 0, warned = 0;
    double squares = 0;
    for (sensor.seed = 0; sensor.seed < draws; ++sensor.seed) {
      const Fit fitted = fit(pushed(), {flight(sensor)});
      warned += fitted.explains_data ? 0 : 1;
      for (const auto& [path, truth] : {std::pair{"puck.force.x", 2.0}, {"world.gravity.y", -10.0}}) {
        const double score = (number(fitted.variables, path) - truth) / number(fitted.standard_error, path);
        covered += std::abs(score) < 1.96 ? 1 : 0;
        squares += score * score / (2 * draws);
      }
    }
    CHECK(covered >= 0.88 * 2 * draws);
    CHECK(std::sqrt(squares) > 0.7);  // And not by being wide.
    CHECK((sensor.correlation > 0 ? warned > 0.8 * draws : warned < 0.05 * draws));
  }
}

TEST_CASE("a box that rattles to rest is fitted down to its noise, past the jumps in the loss") {
  const Scene guess = Scene::parse(R"(
    world = { gravity = [0, 0, -9.81], duration = 0.5, steps = 125 }
    contact = { friction = 0.5, restitution = 0.2 }
    plane.floor.normal = [0, 0, 1]
    loss.place = { type = "tracking", of = "box.position" }
    loss.turn = { type = "tracking", of = "box.orientation", weight = 0.25 }
    optimize.variables = ["contact.friction", "contact.restitution"]
    [body.box]
    shape = "box"
    size = [0.2, 0.14, 0.1]
    position = [0, 0, 0.25]
    orientation = [1, 0.1, 0.15, 0]
    velocity = [2, 0.3, 0]
    angular_velocity = [0.5, 1, 2])");
  Scene truth = guess;
  truth.set("contact.friction", 0.3);
  truth.set("contact.restitution", 0.4);
  const std::vector<std::string> paths{"box.position", "box.orientation", "box.velocity", "box.angular_velocity"};
  Trajectory log = simulate(truth, {.rows = 126, .paths = paths}).trajectory;
  for (unsigned seed = 0; seed < paths.size(); ++seed) {
    std::vector<double>& rows = log.values.at(paths[seed]).data;
    std::ranges::transform(rows, noise(rows.size(), seed < 2 ? 1e-3 : 0.05, 0, seed), rows.begin(), std::plus());
  }
  const Fit fitted = fit(guess, {{"throw", log.time, log.values}});
  CHECK(fitted.loss < 1.1 * 6e-6);  // Six degrees of freedom, each with a weighted variance of 1e-6.
  CHECK(fitted.explains_data);
  for (const auto& [path, found] : fitted.variables)
    CHECK(std::abs(found[0] - truth.get(path)[0]) < 4 * number(fitted.standard_error, path));
}

TEST_CASE("a model that cannot explain the data says so, and its errors are wider") {
  Recording recording = flight({1e-3});
  const Fit right = fit(pushed(), {recording});
  for (std::size_t row = 0; row < recording.time.size(); ++row) {
    recording.values["puck.position"][2 * row] += 0.002 * (1 - std::cos(12 * recording.time[row]));
  }
  const Fit wrong = fit(pushed(), {recording});
  CHECK(right.warnings.empty());
  CHECK(any_contains(wrong.warnings, "cannot explain"));
  CHECK(number(wrong.standard_error, "puck.force.x") > 4 * number(right.standard_error, "puck.force.x"));
}

TEST_CASE("priors share out what the data determine only as a sum, as Gaussians do") {
  // force + gravity = 2, and the guesses add up to 1. Variances of 0.09 and 0.16 share the rest as 9 to 16.
  const FitOptions options{.variables = {"puck.force.x", "world.gravity"}};
  const std::string priors = "optimize.prior={'puck.force' = '30%', 'world.gravity.x' = 0.4}";
  for (const double deviation : {0.0, 1e-5}) {
    CAPTURE(deviation);
    const Fit fitted = fit(pushed({priors, "optimize.starts=4"}), {flight({deviation})}, options);
    CHECK(number(fitted.variables, "puck.force.x") == Approx(1.36).epsilon(1e-3));
    CHECK(number(fitted.variables, "world.gravity") == Approx(0.64).epsilon(1e-3));
    CHECK(number(fitted.standard_error, "puck.force.x") == Approx(0.24).epsilon(1e-3));
    CHECK(fitted.covariance[1] == Approx(-0.24 * 0.24).epsilon(1e-3));
    CHECK(fitted.warnings.empty());
    REQUIRE(fitted.rank() == 2);
    const Fit::Combination& sum = fitted.determined[0];
    REQUIRE(sum.terms.size() == 2);
    CHECK(sum.terms[1].second == Approx(1));
    CHECK(sum.value == Approx(2).epsilon(1e-4));
    CHECK(sum.standard_error < 1e-4);
  }
}

TEST_CASE("without a prior, what the data do not determine stays as near its guess as they allow") {
  const FitOptions options{.variables = {"puck.force.x", "puck.mass", "world.gravity.y"}};
  const Fit fitted = fit(pushed({"puck.force=[6, 0]", "puck.mass=3", "optimize.starts=8"}), {flight({1e-4})}, options);
  CHECK(number(fitted.variables, "puck.mass") == Approx(3).epsilon(1e-3));
  CHECK(std::isinf(number(fitted.standard_error, "puck.mass")));
  CHECK(fitted.rank() == 2);
  CHECK(any_contains(fitted.warnings, "2 combinations of the 3 numbers"));
}

TEST_CASE("a prior that is wrong is refused, or named") {
  CHECK(contains(error_of([] { pushed({"optimize.prior={'puck.mass' = 0}"}); }), "above zero"));
  CHECK(contains(error_of([] { pushed({"optimize.prior='ten%'"}); }), "as in \"10%\""));
  CHECK(contains(error_of([] { pushed({"optimize.prior={'*.masss' = 1}"}); }), "no input of the scene matches"));
  CHECK(contains(error_of([] { fit(pushed({"optimize.prior='5%'", "puck.force=[0, 0]"}), {flight()}); }), "is zero"));
  CHECK(any_contains(fit(pushed({"optimize.prior='10%'"}), {flight({1e-4})}).warnings, "move puck.force.x by over 4"));
}

TEST_CASE("a fit finds a real inertia, and stops at the edge where the data ask for an impossible one") {
  const Array real{1, 2, 2.5};
  const std::string heavy = "spin.weight=1e6";
  CHECK(relative_error(fit(top({heavy}), {spin_up(real)}, {.variables = {"top.inertia"}}).variables.at("top.inertia"),
                       real) < 1e-4);
  for (const std::string path : {"top.inertia", "top.inertia.2"}) {
    const Array found = fit(top({heavy}), {spin_up({2, 2, 9})}, {.variables = {path}}).scene.get("top.inertia");
    CHECK(is_real(found));
    CHECK(found[2] == Approx(found[0] + found[1]).epsilon(1e-2));
  }
}

TEST_CASE("a fit starts from the real inertia that is nearest to an impossible one") {
  // The second moments are (2.5, 2.5, -1.5), and become (2.5, 2.5, 0).
  const Fit fitted = fit(top({"top.inertia=[1, 1, 5]", "optimize.iterations=0"}), {spin_up({1, 1, 1})},
                         {.variables = {"top.inertia"}});
  CHECK(relative_error(fitted.variables.at("top.inertia"), {2.5, 2.5, 5}) < 1e-5);
  CHECK(any_contains(fitted.warnings, "no real body has top.inertia"));
  CHECK(fitted.stop == Stop::iteration_limit);
}

TEST_CASE("* and inertial name many paths, in variables, bounds and overrides") {
  const auto paths = [](const std::vector<std::string>& wrt) {
    std::vector<std::string> found;
    for (const auto& entry : gradient(top(), wrt).gradient) found.push_back(entry.first);
    return found;
  };
  using Paths = std::vector<std::string>;
  CHECK(paths({"*.mass", "top.mass"}) == Paths{"other.mass", "top.mass"});
  CHECK(paths({"t*.inertial"}) == Paths{"top.center_of_mass", "top.inertia", "top.mass"});
  CHECK(paths({"*.position.y", "top.velocity.*"}) == Paths{"other.position.y", "top.position.y", "top.velocity"});
  CHECK(contains(error_of([&] { paths({"*.hand.inertial"}); }), "no body or link"));
  const Scene heavy = top({"*.mass=3", "top.mass=4"});
  CHECK(heavy.get("other.mass")[0] == 3);
  CHECK(heavy.get("top.mass")[0] == 4);
  const Scene bounded =
      top({"optimize.bounds={'top.mass' = [5, 6], '*.mass' = [2, 9]}", "optimize.variables=['*.mass']"});
  CHECK(fit(bounded, {spin_up({2, 2, 3})}).variables == Values{{"other.mass", 2.0}, {"top.mass", 5.0}});
}
