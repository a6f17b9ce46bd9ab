#include <algorithm>
#include <cmath>
#include <saltus/optimize.hpp>
#include <saltus/threads.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

/// After 1 s of free flight the ball is at velocity + gravity / 2, so the best velocity is [3, 6].
Scene lob(const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { gravity = [0, -10], duration = 1, steps = 10 }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0], velocity = [1, 1] }
    loss.miss = { type = "target", of = "ball.position", value = [3, 1] }
    optimize.variables = ["ball.velocity"])",
                      {.overrides = overrides});
}

/// The cue passes the other ball by, so that no small change of its velocity moves that ball.
Scene near_miss(const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { duration = 1, steps = 20 }
    contact.restitution = 1
    body.cue = { shape = "sphere", radius = 0.2, position = [0, 0], velocity = [2, 1.2] }
    body.struck = { shape = "sphere", radius = 0.2, position = [1, 0] }
    loss.miss = { type = "target", of = "struck.position", value = [2, 0] }
    optimize.variables = ["cue.velocity"])",
                      {.overrides = overrides});
}

/// Task 3 of Zhong, Han and Brikis 2022, whose continuous optimum is 1.39654.
Scene strike() {
  return Scene::parse(R"(
    world = { duration = 1, steps = 480 }
    contact.restitution = 1
    body.cue = { shape = "sphere", radius = 0.2, position = [-2, -2], force = { value = [3, 3], pieces = 480 } }
    body.struck = { shape = "sphere", radius = 0.2, position = [-1, -1] }
    loss.miss = { type = "target", of = "struck.position", value = [0, 0] }
    loss.cost = { type = "effort", of = "cue.force", weight = 0.1 }
    optimize.variables = ["cue.force"])");
}

}  // namespace

TEST_CASE("every method finds the velocity of a lob") {
  for (const std::string method : {"auto", "levenberg_marquardt", "lbfgs", "gradient_descent", "adam"}) {
    CAPTURE(method);
    const Optimum optimum = optimize(lob({"optimize.method=" + method, "optimize.rate=0.1"}));
    CHECK(relative_error(optimum.variables.at("ball.velocity"), {3, 6}) < 1e-7);
    CHECK(optimum.initial_loss == doctest::Approx(29));
    CHECK(optimum.curve.front() == optimum.initial_loss);
    CHECK(optimum.curve.back() == optimum.result.loss);
    CHECK(std::ranges::is_sorted(optimum.curve, std::greater()));
  }
}

TEST_CASE("every mode of differentiation finds it too") {
  for (const Mode mode : {Mode::forward, Mode::reverse, Mode::finite}) {
    const Optimum optimum = optimize(lob(), {.gradient = {.mode = mode}});
    CHECK(optimum.result.loss < 1e-14);
    CHECK(optimum.converged());
  }
}

TEST_CASE("gradient descent and Adam take the textbook steps") {
  // The gradient is 2 (v - [3, 6]), and Adam's first step is the rate itself.
  const auto after = [](const std::string& method, const std::string& iterations) {
    return optimize(lob({"optimize.method=" + method, "optimize.rate=0.25", "optimize.iterations=" + iterations}));
  };
  CHECK(relative_error(after("gradient_descent", "2").variables.at("ball.velocity"), {2.5, 4.75}) < 1e-12);
  CHECK(relative_error(after("adam", "1").variables.at("ball.velocity"), {1.25, 1.25}) < 1e-8);
  CHECK(after("adam", "1").stop == Stop::iteration_limit);
}

TEST_CASE("a bound holds one number while the others reach their best") {
  // x = v + f / 2 with v <= 1, at a cost of f^2: (f / 2 - 2)^2 + f^2 is least at f = 0.8.
  for (const std::string method : {"levenberg_marquardt", "lbfgs", "gradient_descent"}) {
    CAPTURE(method);
    Scene scene = lob({"optimize.method=" + method, "optimize.rate=0.2", "ball.velocity=[0.3, 1]",
                       R"(optimize.bounds={ "ball.velocity.x" = [-1, 1] })"});
    scene.configure("loss.cost", R"({ type = "effort", of = "ball.force" })");
    const Optimum optimum = optimize(scene, {.variables = {"ball.velocity", "ball.force"}});
    CHECK(optimum.variables.at("ball.velocity")[0] == 1);
    CHECK(optimum.variables.at("ball.velocity")[1] == doctest::Approx(6).epsilon(1e-5));
    CHECK(optimum.variables.at("ball.force")[0] == doctest::Approx(0.8).epsilon(1e-5));
  }
}

TEST_CASE("a start outside the bounds is moved onto them with a warning, and can leave them") {
  const Optimum optimum = optimize(lob({R"(optimize.bounds={ "ball.velocity" = [2, 10] })"}));
  CHECK(any_contains(optimum.result.warnings, "outside its bounds"));
  CHECK(optimum.result.loss < 1e-14);
}

TEST_CASE("a restitution of zero, where the gradient is zero too, is left behind") {
  // It lands after 0.5 s at 5 m/s, and a quarter second later has risen by 1.25 e - 0.3125.
  Scene scene =
      lob({"world.duration=0.75", "ball.position=[0, 1.35]", "ball.velocity=[0, 0]", "miss.value=[0, 0.7875]"});
  scene.configure("plane.floor", "{ normal = [0, 1] }");
  const Optimum optimum = optimize(scene, {.variables = {"contact.restitution"}});
  CHECK(optimum.variables.at("contact.restitution")[0] == doctest::Approx(0.8));
}

TEST_CASE("a mass stays positive where the loss asks for a negative one") {
  for (const std::string method : {"levenberg_marquardt", "lbfgs", "gradient_descent"}) {
    const Scene scene = lob({"ball.force=[-1, 0]", "optimize.method=" + method, "optimize.rate=10"});
    const Optimum optimum = optimize(scene, {.variables = {"ball.mass"}});
    CHECK(optimum.variables.at("ball.mass")[0] > 10);
    CHECK(optimum.result.loss < optimum.initial_loss);
  }
}

TEST_CASE("a trial point that overlaps is only a rejected step") {
  Scene scene = lob({"world.duration=1e-3", "ball.position=[0, 1]", "miss.value=[0, -5]"});
  scene.configure("plane.floor", "{ normal = [0, 1] }");
  for (const char* method : {"levenberg_marquardt", "lbfgs"}) {
    const Optimum optimum = optimize(scene.configure("optimize.method", method), {.variables = {"ball.position"}});
    CHECK(optimum.variables.at("ball.position")[1] < 0.11);
    CHECK(optimum.variables.at("ball.position")[1] > 0.079);
  }
}

TEST_CASE("a miss is reported as such, and further starts find the hit") {
  const Optimum missed = optimize(near_miss());
  CHECK(missed.stop == Stop::flat);
  CHECK(any_contains(missed.result.warnings, "nothing touches"));

  set_thread_count(1);
  const Optimum alone = optimize(near_miss({"optimize.starts=12"}), {.seed = 5});
  set_thread_count(0);
  const Optimum together = optimize(near_miss({"optimize.starts=12"}), {.seed = 5});
  CHECK(alone.result.loss < 1e-14);
  // Head on, the struck ball takes the cue's whole velocity v after 0.6 m: 1 + v - 0.6 = 2.
  CHECK(relative_error(alone.variables.at("cue.velocity"), {1.6, 0}) < 1e-6);
  CHECK(together.variables == alone.variables);
  CHECK(together.evaluations == alone.evaluations);
}

TEST_CASE("the strike gets over its kinks, and its saved scene replays") {
  const Optimum optimum = optimize(strike());
  CHECK(optimum.method == "lbfgs");
  CHECK(optimum.result.loss < 1.3975);
  CHECK(optimum.result.loss > 1.396);
  const Scratch folder;
  optimum.scene.save(folder.path() / "scene.toml");
  CHECK(simulate(Scene::load(folder.path() / "scene.toml")).loss == optimum.result.loss);
}

TEST_CASE("a stop request returns the best point so far") {
  Progress last;
  const Monitor monitor{[&](const Progress& now) { last = now; }, [&] { return last.done >= 5; }};
  const Optimum optimum = optimize(strike(), {.monitor = monitor});
  CHECK(optimum.stop == Stop::interrupted);
  CHECK(last.done == 5);
  CHECK(optimum.result.loss == *last.loss);
  CHECK(optimum.result.loss < optimum.initial_loss);
}

TEST_CASE("a setting of a contact model that is not in use is only warned of") {
  const Optimum optimum = optimize(lob(), {.variables = {"ball.velocity", "contact.compliant.stiffness"}});
  CHECK(optimum.result.loss < 1e-14);
  CHECK(any_contains(optimum.result.warnings, "contact.compliant.stiffness"));
}

TEST_CASE("wrong settings are refused with their key") {
  const auto refusal = [](const std::string& setting) { return error_of([&] { optimize(lob({setting})); }); };
  CHECK(contains(refusal("optimize.iteration=3"), "iterations"));
  CHECK(contains(refusal("optimize.method=adam"), "rate"));
  CHECK(contains(refusal("optimize.starts=0"), "optimize.starts"));
  CHECK(contains(refusal(R"(optimize.variables=["ball.velocty"])"), "velocity"));
  CHECK(contains(refusal(R"(optimize.variables=["ball.velocity", "ball.velocity.x"])"), "same numbers"));
  CHECK(contains(refusal("optimize.variables=[]"), "nothing to vary"));
  CHECK(contains(refusal(R"(optimize.bounds={ "ball.velocity" = [2, 1] })"), "above the upper"));
  CHECK(contains(refusal(R"(optimize.bounds={ "ball.velocity" = [[1, 2, 3], 4] })"), "shape"));
  const Scene linear = lob({"miss.type=linear", "optimize.method=levenberg_marquardt"});
  CHECK(contains(error_of([&] { optimize(linear); }), "no sum of squares"));
}

TEST_CASE("bounds hold however the same numbers are spelt") {
  const Optimum lettered =
      optimize(lob({"optimize.bounds={'ball.velocity.x'=[0, 2]}"}), {.variables = {"ball.velocity.0"}});
  CHECK(lettered.variables.at("ball.velocity.0")[0] == doctest::Approx(2));
  const Scene pushed = lob({"ball.force={value=[0, 0], pieces=5}", "optimize.bounds={'ball.force.0:3'=[0, 1]}"});
  const Array force = optimize(pushed, {.variables = {"ball.force.2:4"}}).variables.at("ball.force.2:4");
  CHECK(force[1] <= 1);
  CHECK(force[3] > 1);
  CHECK(contains(error_of([] {
                   optimize(lob(), {.variables = {"ball.velocity.x", "ball.velocity.0"}});
                 }),
                 "same numbers"));
}

TEST_CASE("a rate too small to move anything is no convergence") {
  CHECK(optimize(lob({"optimize.method=gradient_descent", "optimize.rate=1e-20"})).stop == Stop::failed);
}
