#include <ceres/problem.h>
#include <ceres/solver.h>

#include <saltus/ceres.hpp>
#include <saltus/sdk/export.hpp>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

namespace {

Scene bounce() {
  return Scene::parse(R"(
    world = { duration = 1, steps = 40 }
    contact.restitution = 0.5
    body.ball = { shape = "sphere", radius = 0.1, mass = 2, position = [0, 1], velocity = [1, -2] }
    plane.ground.normal = [0, 1]
    loss.miss = { type = "target", of = "ball.position", value = [3, 1] })");
}

/// A particle whose force goes wrong in a chosen way once it has passed x = 0.5.
template <class T>
struct Faulty final : Model<T> {
  Tensor<T> x, v;
  std::string fault;

  void declare(Parameters<T>& p) override {
    p.add(x, "position", {.initial = 0});
    p.add(v, "velocity", {.initial = 1});
    p.option(fault, "fault", "");
  }
  void build(ModelSetup<T>& setup) override {
    setup.expect(x, {{}});
    setup.expect(v, {{}});
    setup.coordinates(x, v);
  }
  void accelerate(const Motion<T>& motion, Vector<T>& a) override {
    a.set(0, T(0.0));
    if (motion.q[0] < 0.5 || motion.q[0] > 0.6) return;
    if (fault == "throws") throw std::runtime_error("out of cheese");
    a.set(0, sqrt(with_value(motion.q[0], fault == "value" ? -1.0 : 0.0)));
  }
};

std::string failure(const std::string& fault, Mode mode) {
  register_plugin<Faulty>("faulty");
  return error_of([&] {
    gradient(Scene::parse(R"(
      world = { duration = 1, steps = 9 }
      integrator.type = "euler"
      loss.x = { type = "linear", of = "dot.position", value = 1 }
      model.dot = { type = "faulty", fault = ")" +
                          fault + "\" }"),
             {"dot.velocity"}, {.mode = mode});
  });
}

}  // namespace

TEST_CASE("what is not finite, or throws, is named with its step and its plugin") {
  for (const std::string& message : {failure("derivative", Mode::reverse), failure("derivative", Mode::forward),
                                     failure("value", Mode::reverse), failure("throws", Mode::reverse)}) {
    CHECK_MESSAGE(contains(message, "'faulty' (dot)"), message);
    CHECK_MESSAGE(contains(message, "step 5"), message);
  }
}

TEST_CASE("a default that follows other parameters has both derivatives") {
  // A torque of 1 for 1 s gives the spin 1 / I, where I = 2/5 m r^2.
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 4 }
    body.ball = { shape = "sphere", radius = 0.5, mass = 2, position = [0, 0], torque = 1 }
    loss.spin = { type = "linear", of = "ball.angular_velocity", value = 1 })");
  for (const Mode mode : {Mode::reverse, Mode::forward, Mode::finite}) {
    const Values derivatives = gradient(scene, {"ball.mass", "ball.radius", "ball.inertia"}, {.mode = mode}).gradient;
    CHECK(derivatives.at("ball.mass")[0] == Approx(-2.5));
    CHECK(derivatives.at("ball.radius")[0] == Approx(-20.0));
    CHECK(derivatives.at("ball.inertia")[0] == Approx(-25.0));
  }
}

TEST_CASE("paths that overlap each get their derivative") {
  const Values derivatives = gradient(bounce(), {"ball.velocity", "ball.velocity.y"}, {.mode = Mode::reverse}).gradient;
  CHECK(derivatives.at("ball.velocity.y")[0] == Approx(2 * (0.65 - 1) * -0.5));
  CHECK(derivatives.at("ball.velocity")[1] == derivatives.at("ball.velocity.y")[0]);
}

TEST_CASE("checkpoints leave the gradient as it is") {
  const Scene scene = Scene::parse(R"(
    world = { gravity = [0, 0, -9.8], duration = 1, steps = 2500 }
    contact = { restitution = 0.4, friction = 0.3 }
    body.box = { shape = "box", size = [0.3, 0.2, 0.1], position = [0, 0, 0.3], orientation = [9, 1, 2, 0], velocity = [2, 1, 0] }
    plane.ground.normal = [0, 0, 1]
    loss.path = { type = "target", of = "box.position", value = [1, 0, 0], time = "all" })");
  const auto derivative = [&](const GradientOptions& options) {
    return gradient(scene, {"box.velocity"}, options).gradient.at("box.velocity");
  };
  const Array roomy = derivative({.mode = Mode::reverse});
  CHECK(relative_error(derivative({.mode = Mode::reverse, .memory = 500'000}), roomy) < 1e-12);
  const Array forward = derivative({.mode = Mode::forward});
  CHECK(relative_error(forward, roomy) < 1e-7);
  // So few variables go forward too, here with an event log that does not fit.
  CHECK(relative_error(derivative({.memory = 500'000}), forward) == 0.0);
  CHECK(contains(error_of([&] { derivative({.mode = Mode::reverse, .memory = 1000}); }), "--memory"));
}

TEST_CASE("pull_back gives the derivative of values before and after an impact") {
  const Trajectory derivative{.time = {0.31, 0.9}, .values = {{"ball.position", Array({2, 2}, {1, 10, 0, 1})}}};
  for (const Mode mode : {Mode::reverse, Mode::forward}) {
    const Values derivatives = pull_back(bounce(), derivative, {"ball.velocity"}, {.mode = mode}).gradient;
    CHECK(relative_error(derivatives.at("ball.velocity"), {0.31, 3.1 - 0.5 * 0.9}) < 1e-9);
  }
}

TEST_CASE("one step's Jacobians hold the impact inside it") {
  Scene scene = bounce();
  const double h = 1.0 / 40;
  const LinearStep step = linearize_step(scene.set("ball.position.y", 0.12), {"ball.force"});
  REQUIRE(step.states ==
          std::vector<std::string>{"ball.position", "ball.velocity", "ball.orientation", "ball.angular_velocity"});
  CHECK(step.next[1] == Approx(0.1 + (h - 0.01)));
  CHECK(step.by_state[1 * 6 + 1] == Approx(-0.5));
  CHECK(step.by_state[3 * 6 + 3] == Approx(-0.5));
  CHECK(step.by_control[2 * 2 + 0] == Approx(h / 2));
}

TEST_CASE("a rollout is a cost function of a problem of one's own") {
  std::array velocity{1.0, -2.0};
  ceres::Problem problem;
  problem.AddResidualBlock(cost_function(bounce(), {"ball.velocity"}).release(), nullptr, velocity.data());
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_QR;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  CHECK(summary.initial_cost == Approx(0.5 * simulate(bounce()).loss));
  CHECK(relative_error({velocity[0], velocity[1]}, {3.0, -2.7}) < 1e-6);
}

TEST_CASE("a pull-back carries the warnings of a gradient") {
  const Trajectory last{{bounce().duration()}, {{"ball.position", Array(Extents{1, 2}, {0, 1})}}};
  CHECK(pull_back(bounce(), last, {"ball.velocity"}).warnings.empty());
  CHECK(any_contains(pull_back(bounce().configure("contact.type", "lcp"), last, {"ball.velocity"}).warnings,
                     "can be wrong"));
}
