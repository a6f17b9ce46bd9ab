#include <algorithm>
#include <cmath>
#include <random>
#include <saltus/fit.hpp>
#include <saltus/threads.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

constexpr double gravity = 10, restitution = 0.7, radius = 0.1;

/// A ball over a floor, with a poor guess of its restitution.
Scene bouncing(const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { gravity = [0, -10], duration = 1, steps = 50 }
    contact.restitution = 0.2
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 1] }
    plane.floor.normal = [0, 1]
    loss.path = { type = "tracking", of = "ball.position" }
    optimize.variables = ["contact.restitution"])",
                      {.overrides = overrides});
}

struct Camera {
  double noise = 0;  ///< m, the standard deviation.
  bool velocities = true;
  unsigned seed = 0;
};

/// In closed form: a ball that moves along at 1 m/s and falls by `drop`, filmed until before its second bounce.
Recording film(double drop, const Camera& camera = {}) {
  constexpr std::size_t rows = 41;
  const double landing = std::sqrt(2 * drop / gravity), rebound = restitution * gravity * landing;
  std::mt19937 engine(camera.seed);
  const auto noise = [&] { return camera.noise * std::sqrt(12.0) * (static_cast<double>(engine()) * 0x1p-32 - 0.5); };
  Recording recording{.name = "film"};
  std::vector<double> positions, velocities;
  for (std::size_t row = 0; row < rows; ++row) {
    const double time = 2.3 * landing * static_cast<double>(row) / (rows - 1), since = time - landing;
    const double height = since < 0 ? drop - gravity * time * time / 2 : (rebound - gravity * since / 2) * since;
    recording.time.push_back(time);
    positions.insert(positions.end(), {time + noise(), radius + height + noise()});
    velocities.insert(velocities.end(), {1.0, since < 0 ? -gravity * time : rebound - gravity * since});
  }
  recording.values["ball.position"] = Array({rows, 2}, positions);
  if (camera.velocities) recording.values["ball.velocity"] = Array({rows, 2}, velocities);
  return recording;
}

double fitted_restitution(const Fit& fitted) { return fitted.variables.at("contact.restitution")[0]; }

}  // namespace

TEST_CASE("an exact recording gives the exact parameters, from a start on a bound too") {
  for (const std::string guess : {"0.2", "0", "1"}) {
    CAPTURE(guess);
    const Scene scene = bouncing({"contact.restitution=" + guess, "world.gravity=[0, -7]", "optimize.starts=1"});
    const Fit fitted = fit(scene, {film(1)}, {.variables = {"contact.restitution", "world.gravity.y"}});
    CHECK(fitted_restitution(fitted) == doctest::Approx(restitution).epsilon(1e-8));
    CHECK(fitted.variables.at("world.gravity.y")[0] == doctest::Approx(-gravity).epsilon(1e-8));
    CHECK(fitted.converged());
    CHECK(fitted.undetermined.empty());
    CHECK(fitted.evaluation.error.at("ball.position") < 1e-8);
  }
}

TEST_CASE("standard errors match the scatter of fits to noisy positions") {
  constexpr unsigned trials = 40;
  double squares = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    const Fit fitted = fit(bouncing({"optimize.starts=1"}), {film(1, {0.003, false, seed})});
    squares +=
        std::pow((fitted_restitution(fitted) - restitution) / fitted.standard_error.at("contact.restitution")[0], 2);
  }
  // The root mean square of 40 standard normal numbers is 1 with a deviation of 0.11.
  CHECK(std::abs(std::sqrt(squares / trials) - 1) < 0.35);
}

TEST_CASE("a wrong first row is corrected, unless the scene says to take it") {
  Recording recording = film(1);
  recording.values["ball.velocity"][1] = 0.5;
  CHECK(std::abs(fitted_restitution(fit(bouncing({"recording.initial=first_row"}), {recording})) - restitution) > 1e-3);
  for (const Scene& scene : {bouncing(), bouncing({"recording.initial=fit"})}) {
    const Fit fitted = fit(scene, {recording});
    CHECK(fitted_restitution(fitted) == doctest::Approx(restitution).epsilon(1e-7));
    CHECK(relative_error(fitted.evaluation.predictions[0].scene.get("ball.velocity"), {1, 0}) < 1e-7);
  }
}

TEST_CASE("a robust fit ignores outliers") {
  Recording recording = film(1, {.noise = 1e-4});
  for (const std::size_t row : {27U, 31U, 32U, 38U}) recording.values["ball.position"][2 * row + 1] += 0.5;
  CHECK(std::abs(fitted_restitution(fit(bouncing(), {recording})) - restitution) > 0.02);
  CHECK(std::abs(fitted_restitution(fit(bouncing(), {recording}, {.robust = true})) - restitution) < 5e-4);
}

TEST_CASE("what the data cannot determine is named") {
  const Fit lone = fit(bouncing(), {film(1)}, {.variables = {"ball.mass", "contact.restitution"}});
  CHECK(lone.undetermined == std::vector<std::vector<std::string>>{{"ball.mass"}});
  CHECK(std::isinf(lone.standard_error.at("ball.mass")[0]));
  CHECK(lone.variables.at("ball.mass")[0] == 1);
  CHECK(any_contains(lone.warnings, "ball.mass"));
  CHECK(fitted_restitution(lone) == doctest::Approx(restitution).epsilon(1e-8));

  // A larger ball on a lower floor moves in the same way.
  const Fit pair = fit(bouncing(), {film(1, {.noise = 1e-3})},
                       {.variables = {"ball.radius", "contact.restitution", "floor.point.y"}});
  CHECK(pair.undetermined == std::vector<std::vector<std::string>>{{"ball.radius", "floor.point.y"}});
  CHECK(pair.standard_error.at("contact.restitution")[0] < 0.01);
}

TEST_CASE("many recordings give their mean loss, and the same fit on any number of threads") {
  std::vector<Recording> films;
  for (unsigned i = 0; i < 9; ++i) films.push_back(film(0.5 + 0.1 * i, {0.002, i % 2 == 0, i}));
  set_thread_count(1);
  const Fit alone = fit(bouncing(), films);
  set_thread_count(0);
  const Fit together = fit(bouncing(), films);
  CHECK(together.variables == alone.variables);
  CHECK(together.standard_error == alone.standard_error);
  CHECK(std::abs(fitted_restitution(alone) - restitution) < 4 * alone.standard_error.at("contact.restitution")[0]);
  double sum = 0;
  for (const Prediction& prediction : alone.evaluation.predictions) sum += simulate(prediction.scene).loss;
  CHECK(alone.loss == doctest::Approx(sum / 9).epsilon(1e-10).scale(0));
}

TEST_CASE("a fit warns of a contact model whose gradients are wrong") {
  CHECK(any_contains(fit(bouncing({"contact.type=lcp"}), {film(1)}).warnings, "toi"));
}

TEST_CASE("an interrupted fit says so") {
  const Fit fitted = fit(bouncing(), {film(1)}, {.monitor = {.stop_requested = [] { return true; }}});
  CHECK(fitted.stop == Stop::interrupted);
  CHECK(fitted.loss <= fitted.initial_loss);
}

TEST_CASE("evaluate gives the mean distance, and leaves out what was not measured") {
  // A sideways gravity of 2 adds t^2 to x, and 2 t to its velocity.
  Recording recording = film(1);
  recording.values["ball.position"][2 * 40] = recording.values["ball.position"][2 * 40 + 1] = NAN;
  double squares = 0;
  for (std::size_t row = 0; row < 40; ++row) squares += recording.time[row] * recording.time[row];
  const Evaluation evaluation = evaluate(bouncing({"contact.restitution=0.7", "world.gravity=[2, -10]"}), {recording});
  CHECK(evaluation.error.at("ball.position") == doctest::Approx(squares / 40));
  CHECK(evaluation.error.at("ball.velocity") == doctest::Approx(recording.time.back()));
}

TEST_CASE("evaluate measures an orientation by its angle, whatever the quaternion's sign") {
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 10 }
    body.die = { shape = "box", size = [1, 1, 1] })");
  const Recording recording{
      .name = "turn",
      .time = {0, 1},
      .values = {{"die.orientation", Array({2, 4}, {1, 0, 0, 0, -std::cos(0.3), 0, -std::sin(0.3), 0})},
                 {"die.angular_velocity", Array({2, 3}, {0, 0.2, 0, 0, 0.2, 0})}}};
  CHECK(evaluate(scene, {recording}).error.at("die.orientation") == doctest::Approx((0.6 - 0.2) / 2));
}

TEST_CASE("evaluate estimates a missing velocity from the first rows alone") {
  Recording recording = film(1, {.velocities = false});
  for (std::size_t row = 20; row < 41; ++row) recording.values["ball.position"][2 * row] += 1;
  const Evaluation evaluation = evaluate(bouncing({"contact.restitution=0.7"}), {recording});
  CHECK(evaluation.error.at("ball.position") == doctest::Approx(21.0 / 41));
}

TEST_CASE("a fit refuses what it cannot compare") {
  CHECK(contains(error_of([] { fit(bouncing(), {}); }), "no recordings"));
  CHECK(contains(error_of([] { fit(bouncing({"path.of=ball.orientation"}), {film(1)}); }), "nothing to compare"));
  const Scene untracked = bouncing({R"(loss.path={ type = "target", of = "ball.position", value = [0, 0] })"});
  CHECK(contains(error_of([&] { fit(untracked, {film(1)}); }), "tracking"));
  Recording buried = film(1);
  buried.values["ball.position"][1] = 0;
  CHECK(error_of([&] { fit(bouncing(), {buried}); }).starts_with("film"));
}

TEST_CASE("a variable is the same however its path is spelt") {
  const Scene scene = bouncing({"optimize.starts=1"});
  for (const std::string path : {"ball.velocity.x", "ball.velocity.0"}) {
    const Fit fitted = fit(scene, {film(1, {.velocities = false})}, {.variables = {"contact.restitution", path}});
    CHECK(fitted.variables.at(path)[0] == doctest::Approx(1));
  }
}

TEST_CASE("a number that its bounds hold is known, and settles the one that it was tied to") {
  const Scene scene = bouncing({"optimize.bounds={'ball.mass'=[1, 1]}", "ball.force=[0, -1]", "world.gravity=[0, -8]"});
  const Fit fitted = fit(scene, {film(1)}, {.variables = {"contact.restitution", "ball.mass", "ball.force.y"}});
  CHECK(fitted.undetermined.empty());
  CHECK(fitted.standard_error.at("ball.mass")[0] == 0);
  CHECK(fitted.variables.at("ball.force.y")[0] == doctest::Approx(-2));
}

TEST_CASE("another loss does not change a prediction, and a fit names it if it is no sum of squares") {
  const std::vector<Recording> films{film(1, {.noise = 0.01, .velocities = false})};
  const Scene mixed = bouncing({"loss.far={type='linear', of='ball.position', value=[1, 0]}"});
  CHECK(evaluate(mixed, films).error == evaluate(bouncing(), films).error);
  CHECK(contains(error_of([&] { fit(mixed, films); }), "far: is no sum of squares"));
}

TEST_CASE("a column of a parameter that differs from the scene's is not dropped in silence") {
  Recording weighed = film(1);
  weighed.values["ball.mass"] = Array::filled({weighed.time.size()}, 1.0);
  CHECK(evaluate(bouncing(), {weighed}).warnings.empty());
  CHECK(any_contains(evaluate(bouncing({"ball.mass=2"}), {weighed}).warnings, "ball.mass is a parameter"));
}

TEST_CASE("a stop is heard while many starts are priced") {
  const Fit fitted =
      fit(bouncing({"optimize.starts=100000"}), {film(1)}, {.monitor = {.stop_requested = [] { return true; }}});
  CHECK(fitted.evaluations < 20);
  CHECK(std::isnan(fitted.standard_error.at("contact.restitution")[0]));
}
