// Constraints, draws, segments, samples and inverse kinematics, mostly on problems that are solved in closed form.
#include <cmath>
#include <numbers>
#include <saltus/optimize.hpp>
#include <saltus/reach.hpp>
#include <saltus/threads.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

namespace {

/// From rest to rest over 1 m in 1 s, with the least effort.
Scene trip(const std::string& pieces, const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { duration = 1, steps = 40 }
    body.puck = { shape = "sphere", radius = 0.1, position = [0, 0], force = { value = [0, 0], pieces = )" +
                          pieces + R"( } }
    loss.work = { type = "effort", of = "puck.force" }
    constraint.arrive = { type = "target", of = "puck.position", value = [1, 0] }
    constraint.rest = { type = "target", of = "puck.velocity", value = [0, 0] }
    optimize.variables = ["puck.force"])",
                      {.overrides = overrides});
}

std::string speed_limit(const std::string& speed) {
  return "constraint.slow={type='limit', of='puck.velocity.x', time='all', upper=" + speed + "}";
}

Scene any_mass(const std::vector<std::string>& overrides = {}) {
  return Scene::parse(R"(
    world = { duration = 1, steps = 2 }
    body.puck = { shape = "sphere", radius = 0.1, position = [0, 0], force = [1, 0] }
    loss.miss = { type = "target", of = "puck.position", value = [1, 0] }
    randomize = { count = 200, "puck.mass" = [1, 3] }
    optimize.variables = ["puck.force"])",
                      {.overrides = overrides});
}

std::string segments(int count) { return "optimize.segments=" + std::to_string(count); }

/// The example's arm: links of 0.3, 0.4, 0.35 and 0.15 m, which point up at zero, and a speed limit of 3 rad/s.
Scene table_arm(const std::vector<std::string>& overrides = {}) {
  return Scene::parse("world = { duration = 0.5, steps = 50 }\nmodel.arm = { type = 'arm', armature = 0.2, urdf = '" +
                          source_file("examples/arm_push/table_arm.urdf").string() + "' }",
                      {.overrides = overrides});
}

Scene bounce(const std::vector<std::string>& overrides) {
  return Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 1, steps = 40 }
    contact.restitution = 0.8
    plane.ground.normal = [0, 1]
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [1, 0] })",
                      {.overrides = overrides});
}

}  // namespace

TEST_CASE("constraints hold at the optimum, under Levenberg-Marquardt and L-BFGS") {
  for (const int pieces : {4, 40}) {
    const Optimum optimum =
        optimize(trip(std::to_string(pieces), {pieces == 4 ? "optimize.method=auto" : "optimize.method=lbfgs"}));
    CHECK(optimum.converged());
    CHECK(optimum.result.loss == Approx(12 / (1 - 1.0 / (pieces * pieces))).epsilon(1e-5));
    const Result replayed = simulate(optimum.scene);
    CHECK(replayed.loss == optimum.result.loss);
    CHECK(replayed.violation.at("arrive") <= 1e-6);
    CHECK(replayed.violation.at("rest") <= 1e-6);
  }
}

TEST_CASE("a limit binds only where it must, and one that cannot be met is named") {
  CHECK(optimize(trip("4", {speed_limit("2")})).result.loss == Approx(12.8).epsilon(1e-5));
  // The speeds between the pieces are a, 1.5, a, where the distance (2 a + 1.5) / 4 is 1.
  const Optimum limited = optimize(trip("4", {speed_limit("1.5")}));
  CHECK(limited.result.loss == Approx(8 * (1.25 * 1.25 + 0.25 * 0.25)).epsilon(1e-5));
  CHECK(limited.result.violation.at("slow") <= 1e-6);
  const Optimum impossible = optimize(trip("4", {speed_limit("0.5")}));
  CHECK(impossible.stop == Stop::failed);
  CHECK(contains(impossible.reason, "the constraint 'arrive' is violated by"));
}

TEST_CASE("a constraint is measured by a plain run, and adds nothing to its loss or gradient") {
  const Result result = gradient(trip("4"), {});
  CHECK(result.loss == 0);
  CHECK(result.violation.at("arrive") == 1);
  CHECK(result.gradient.at("puck.force") == Array::filled({4, 2}, 0.0));
  CHECK(contains(error_of([] { trip("4", {"rest.type=linear"}); }), "target"));
}

TEST_CASE("one push for many masses is the best on average, for any number of threads") {
  // 2 E[1/m] / E[1/m^2]
  const Optimum optimum = optimize(any_mass(), {.seed = 3});
  CHECK(optimum.variables.at("puck.force")[0] == Approx(3 * std::log(3)).epsilon(2e-3));
  const RandomizedResult replayed = simulate_randomized(optimum.scene, 3, {"puck.force"});
  CHECK(replayed.result.loss == optimum.result.loss);
  CHECK(std::abs(replayed.result.gradient.at("puck.force")[0]) < 1e-6);
  CHECK(replayed.spread.greatest == Approx(std::pow(1.5 * std::log(3) - 1, 2)).epsilon(0.03));
  CHECK(simulate_randomized(optimum.scene, 4).result.loss != optimum.result.loss);
  set_thread_count(1);
  CHECK(optimize(any_mass(), {.seed = 3}).variables == optimum.variables);
  set_thread_count(0);
}

TEST_CASE("a constraint holds in every draw") {
  const Optimum optimum =
      optimize(any_mass({"randomize.count=8", "constraint.short={type='limit', of='puck.position.x', upper=1}"}));
  CHECK(optimum.result.violation.at("short") <= 1e-6);
  // The lightest puck, of 1 to 1.25 kg, just arrives.
  CHECK(optimum.spread.least < 1e-10);
  CHECK(optimum.variables.at("puck.force")[0] <= 2.5);
}

TEST_CASE("draws are refused outside a path's range, and of a variable") {
  CHECK(contains(error_of([] { any_mass({"randomize.puck.mass=[-1, 1]"}); }), "puck.mass"));
  CHECK(contains(error_of([] { optimize(any_mass(), {.variables = {"puck.mass"}}); }), "is drawn"));
}

TEST_CASE("any number of segments finds the same optimum, and the solution replays in one run") {
  for (const int count : {2, 7, 40}) {
    INFO(count);
    const Optimum optimum = optimize(trip("4", {segments(count), speed_limit("1.5")}));
    CHECK(optimum.converged());
    const Result replayed = simulate(optimum.scene);
    CHECK(replayed.loss == optimum.result.loss);
    CHECK(replayed.loss == Approx(8 * (1.25 * 1.25 + 0.25 * 0.25)).epsilon(1e-5));
    for (const auto& entry : replayed.violation) CHECK(entry.second <= 1e-6);
  }
  const Optimum impossible = optimize(trip("4", {segments(4), speed_limit("0.5")}));
  CHECK(impossible.stop == Stop::failed);
  CHECK(contains(impossible.reason, "the constraint 'arrive' is violated by"));
}

TEST_CASE("constraints hold at the optimum whatever the scale of the loss") {
  for (const double mass : {1e-3, 1e3}) {
    const Optimum optimum = optimize(trip("4", {"puck.mass=" + std::to_string(mass)}));
    CHECK(optimum.result.loss / (mass * mass) == Approx(12.8).epsilon(1e-5));
  }
}

TEST_CASE("segments carry held values, turns, rates, impulses and losses that are no squares") {
  const auto solved = [](const std::string& how) {
    return optimize(Scene::parse(R"(
      world = { gravity = [0, 0, -9.8], duration = 1, steps = 24 }
      plane.ground.normal = [0, 0, 1]
      body.ball = { shape = "sphere", radius = 0.1, position = [2, 0, 0.1], force = [0, 0, -1] }
      body.box = { shape = "box", size = [1, 2, 3], position = [0, 0, 20], angular_velocity = [1, 0.5, 0.2], torque = { value = [0, 0, 0], pieces = 3, interpolation = "linear" } }
      loss.work = { type = "effort", of = "box.torque", weight = 0.1 }
      loss.smooth = { type = "effort", of = "box.torque", derivative = 1, weight = 0.01 }
      loss.back = { type = "target", of = "box.orientation", to = "box.orientation", to_time = 0.3 }
      loss.spin = { type = "linear", of = "box.angular_velocity", value = [0, 0, -0.2], time = "all" }
      loss.load = { type = "target", of = "ball.contact_impulse.z", value = 12 }
      loss.pressure = { type = "effort", of = "ball.force" }
      optimize = { variables = ["box.torque", "ball.force.z"], tolerance = 0 })",
                                 {.overrides = {how}}));
  };
  const Optimum whole = solved("optimize.method=lbfgs"), cut = solved(segments(5));
  CHECK(cut.result.loss == Approx(whole.result.loss).epsilon(1e-7));
  CHECK(relative_error(cut.variables.at("box.torque"), whole.variables.at("box.torque")) < 1e-3);
  CHECK(cut.variables.at("ball.force.z")[0] == Approx(-1.1).epsilon(1e-4));
}

TEST_CASE("an impact may cross the boundaries of the segments") {
  // Thrown down at v it lands at the speed u, after (u - v) / g, and rises from there.
  const double v = 5, u = std::sqrt(v * v + 2 * 9.8 * 0.9), rise = 1 - (u - v) / 9.8;
  const double height = 0.1 + 0.8 * u * rise - 4.9 * rise * rise;
  for (const int count : {5, 20}) {
    const Optimum optimum =
        optimize(bounce({"loss.high={type='target', of='ball.position.y', value=" + std::to_string(height) + "}",
                         "ball.velocity=[1, -2]", segments(count)}),
                 {.variables = {"ball.velocity.y"}});
    CHECK(optimum.variables.at("ball.velocity.y")[0] == Approx(-v).epsilon(1e-5));
  }
}

TEST_CASE("each draw has its own segments, and threads do not change the result") {
  const Scene scene = any_mass({"randomize.count=20", "world.steps=64", segments(4)});
  const Optimum optimum = optimize(scene);
  CHECK(optimum.result.loss == Approx(optimize(any_mass({"randomize.count=20"})).result.loss).epsilon(1e-6));
  set_thread_count(1);
  CHECK(optimize(scene).variables == optimum.variables);
  set_thread_count(0);
}

TEST_CASE("a guess of the states decides which way a pole swings up") {
  const Scratch folder;
  const auto swing = [&](const std::string& guess) {
    const Scene scene = Scene::parse(
        R"(
      world = { gravity = [0, -9.8], duration = 2, steps = 200 }
      model.cart = { type = "arm", urdf = ')" +
            source_file("examples/python/cart_pole.urdf").string() +
            R"(', limits = false, position = [0, 3.141592653589793], torque = { value = [0, 0], pieces = 20 } }
      loss.work = { type = "effort", of = "cart.torque" }
      constraint.up = { type = "target", of = "cart.center_of_mass.y", value = 0.049, weight = 400 }
      constraint.rest = { type = "target", of = "cart.velocity", value = [0, 0] }
      [optimize]
      variables = ["cart.torque"]
      bounds = { "cart.torque" = [[-30, 0], [30, 0]] }
      segments = 10)",
        {.overrides = {"optimize.guess=" + guess}});
    const Optimum optimum = optimize(scene);
    CHECK(optimum.converged());
    // Without the guess, so that it goes on from its own states.
    CHECK(optimize(optimum.scene).result.loss == Approx(optimum.result.loss).epsilon(1e-2));
    return optimum.result.final.at("cart.position")[1];
  };
  CHECK(std::abs(swing("{ 'cart.position.hinge' = [3.14, 0] }")) < 0.3);
  const auto file = folder.write("guess.csv", "time,cart.position.0,cart.position.1\n0,0,3.14\n2,0,6.28\n");
  CHECK(std::abs(swing("'" + file.string() + "'") - 2 * std::numbers::pi) < 0.3);
}

TEST_CASE("segments and guesses that cannot work are refused") {
  const auto error = [](const std::vector<std::string>& overrides) {
    return error_of([&] { optimize(trip("4", overrides)); });
  };
  CHECK(contains(error({segments(41)}), "more than the scene's 40 steps"));
  CHECK(contains(error({segments(0)}), "optimize.segments"));
  CHECK(contains(error({segments(2), "optimize.method=lbfgs"}), "levenberg_marquardt"));
  CHECK(contains(error({"optimize.guess={ 'puck.position' = [1, 2] }"}), "two or more values"));
  CHECK(contains(error({"optimize.guess={ 'puck.mass' = [1, 2] }"}), "no position or velocity"));
  CHECK(any_contains(optimize(trip("4", {"optimize.guess={ 'puck.position.x' = [0, 1] }"})).result.warnings,
                     "no effect"));
}

TEST_CASE("samples find a contact that the first guess misses") {
  const std::string text = R"(
    world = { duration = 1, steps = 10 }
    contact.restitution = 1
    body.cue = { shape = "sphere", radius = 0.1, position = [0, 0], velocity = [1, 1] }
    body.ball = { shape = "sphere", radius = 0.1, position = [0.5, 0] }
    loss.pot = { type = "target", of = "ball.position", value = [1.5, -0.2] }
    optimize.variables = ["cue.velocity"])";
  const Optimum flat = optimize(Scene::parse(text));
  CHECK(flat.stop == Stop::flat);
  CHECK(contains(flat.reason, "`samples`"));
  CHECK(optimize(Scene::parse(text, {.overrides = {"optimize.samples=100"}})).result.loss < 1e-16);
  const Scene busy =
      Scene::parse(text, {.overrides = {"loss.park={type='target', of='cue.position', value=[0.5, 2]}"}});
  CHECK(any_contains(optimize(busy).result.warnings, "no variable changed the loss 'pot'"));
}

TEST_CASE("a search stops once its loss is level") {
  const auto search = [](const std::string& tolerance) {
    return optimize(trip("4", {"optimize.method=adam", "optimize.rate=0.05", "optimize.iterations=2000", tolerance,
                               "constraint.arrive={type='limit', of='puck.position.y', upper=9}",
                               "constraint.rest={type='limit', of='puck.velocity.y', upper=9}",
                               "loss.miss={type='target', of='puck.position', value=[1, 0], weight=10}"}),
                    {.keeps_history = true});
  };
  const Optimum full = search("optimize.tolerance=0"), level = search("optimize.tolerance=1e-4");
  CHECK(level.converged());
  CHECK(contains(level.reason, "levelled off"));
  CHECK(3 * level.evaluations < full.evaluations);
  CHECK(level.result.loss == Approx(full.result.loss).epsilon(1e-4));

  const History& history = level.history;
  CHECK(history.iterations.size() <= 34);
  CHECK(history.iterations.back() == static_cast<double>(level.curve.size() - 1));
  CHECK(history.losses.at("miss")[0] == 10);
  CHECK(history.losses.at("work").data.back() == level.result.losses.at("work"));
  CHECK(history.violation.at("rest").size() == history.iterations.size());
}

TEST_CASE("a loss that no variable can change is named") {
  const auto servo = [](const std::string& of) {
    return table_arm({"model.servo={type='pd', of='arm', stiffness=5, target=[0.1, 0, 0, 0]}",
                      "loss.work={type='effort', of='" + of + "'}", "optimize.iterations=1"});
  };
  CHECK(any_contains(gradient(servo("arm.torque"), {"servo.target"}).warnings, "is in arm.applied_torque"));
  CHECK(gradient(servo("arm.torque"), {"arm.torque"}).warnings.empty());
  CHECK(gradient(servo("arm.applied_torque"), {"servo.target"}).warnings.empty());
  CHECK(any_contains(optimize(servo("servo.target"), {.variables = {"servo.stiffness"}}).result.warnings,
                     "no variable can change the loss 'work'"));
}

TEST_CASE("a force that is read across a hard impact warns, and its impulse does not") {
  const auto warnings = [](const std::string& loss) { return simulate(bounce({"loss.knock=" + loss})).warnings; };
  CHECK(any_contains(warnings("{type='limit', of='ball.contact_force.y', upper=50, time='all'}"),
                     "use ball.contact_impulse"));
  CHECK(any_contains(warnings("{type='peak', of='ball.acceleration'}"), "grows without bound"));
  CHECK(warnings("{type='peak', of='ball.contact_force', time=[0, 0.3]}").empty());
  CHECK(warnings("{type='limit', of='ball.contact_impulse.y', upper=5}").empty());
}

TEST_CASE("a run past a URDF's speed limit warns") {
  CHECK(simulate(table_arm({"arm.velocity=[2.9, 0, 0, 0]"})).warnings.empty());
  CHECK(any_contains(simulate(table_arm({"arm.velocity=[-4, 0, 0, 0]"})).warnings,
                     "the joint 'turntable' of arm reaches a speed of 4 "));
  CHECK(simulate(table_arm({"arm.velocity=[-4, 0, 0, 0]", "arm.speed_limit=inf"})).warnings.empty());
}

TEST_CASE("inverse kinematics finds a pose within the limits, or says how far it is") {
  const double turn = 0.7, shoulder = 0.5, elbow = 1.2, wrist = 0.4, pitch = shoulder + elbow + wrist;
  const double out = 0.4 * std::sin(shoulder) + 0.35 * std::sin(shoulder + elbow) + 0.15 * std::sin(pitch);
  const double up = 0.3 + 0.4 * std::cos(shoulder) + 0.35 * std::cos(shoulder + elbow) + 0.15 * std::cos(pitch);
  const double c = std::cos(turn / 2), s = std::sin(turn / 2), cp = std::cos(pitch / 2), sp = std::sin(pitch / 2);
  const Values pose{{"arm.tool.position", {out * std::cos(turn), out * std::sin(turn), up}},
                    {"arm.tool.orientation", {-c * cp, s * sp, -c * sp, -s * cp}}};
  const Reached found = reach(table_arm({"arm.position=[0, 0.2, 0.5, 0]"}), pose);
  CHECK(found.reached);
  CHECK(relative_error(found.scene.get("arm.position"), {turn, shoulder, elbow, wrist}) < 1e-9);
  // Upright, the arm is singular: no joint moves the tool down at first order.
  CHECK(reach(table_arm(), {{"arm.tool.position", {0, 0, 0.8}}}).reached);

  const Reached far = reach(table_arm(), {{"arm.tool.position", {2, 0, 0.3}}});
  CHECK(!far.reached);
  CHECK(far.error.at("arm.tool.position")[0] == Approx(1.1));
  const Reached low =
      reach(table_arm(), {{"arm.fore.position", {0.1, 0, -0.1}}}, {.variables = {"arm.position.shoulder"}});
  CHECK(low.variables.at("arm.position.shoulder")[0] == Approx(1.8));
  CHECK(low.at_limit == std::vector<std::string>{"arm.shoulder"});
  CHECK(contains(error_of([] { reach(table_arm(), {{"arm.tool.velocity", {0, 0, 0}}}); }), "no position"));
  CHECK(contains(error_of([] { reach(table_arm(), {{"arm.tool.position", {0, 0}}}); }), "3 numbers"));
}
