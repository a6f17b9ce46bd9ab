// Each built-in law against its closed form, and what the engine offers to a law of one's own.
#include <fmt/format.h>

#include <cmath>
#include <complex>
#include <saltus/sdk.hpp>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

using doctest::Approx;

/// A ball of 1 kg and 0.1 m on or over the ground, which cannot turn unless the test sets its inertia.
Scene ball_under(const std::string& law, double duration, int steps, const std::string& more) {
  return Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, 0, -10], duration = {}, steps = {} }}
    body.ball = {{ shape = "sphere", radius = 0.1, inertia = 1e9, position = [0, 0, 0.1] }}
    plane.ground.normal = [0, 0, 1]
    loss.place = {{ type = "linear", of = "ball.position", value = [1, 0, 1] }}
    contact.toi.law = "{}"
    {})",
                                  duration, steps, law, more));
}

double derivative(const std::function<double(double)>& f, double x) {
  return (f(x * (1 + 1e-5)) - f(x * (1 - 1e-5))) / (2e-5 * x);
}

TEST_CASE("a Hertz bounce takes Hertz's time, however stiff against the step") {
  for (const double modulus : {1e6, 1e9}) {
    const auto height = [](double speed, double e, double radius) {
      const double depth = std::pow(15 * speed * speed / (16 * e * std::sqrt(radius)), 0.4);
      return radius + speed * 0.1 - (0.1517 - radius) - 2.9432751845 * depth;
    };
    Scene scene =
        ball_under("hertz", 0.1, 100, fmt::format("contact.hertz = {{ modulus = {}, dissipation = 0 }}", modulus));
    scene.set("world.gravity", {0, 0, 0}).set("ball.position", {0, 0, 0.1517}).set("ball.velocity", {0, 0, -2});
    const Result result = gradient(scene, {"ball.velocity", "ball.position", "contact.hertz.modulus", "ball.radius"});
    CAPTURE(modulus);
    CHECK(result.warnings.empty());
    CHECK(result.loss == Approx(height(2, modulus, 0.1)).epsilon(1e-4));
    CHECK(result.gradient.at("ball.position")[2] == Approx(-1).epsilon(1e-3).scale(0));
    const auto check = [&](double got, double exact) { CHECK(got == Approx(exact).epsilon(1e-3).scale(0)); };
    check(-result.gradient.at("ball.velocity")[2], derivative([&](double v) { return height(v, modulus, 0.1); }, 2));
    check(result.gradient.at("ball.radius")[0], derivative([&](double r) { return height(2, modulus, r); }, 0.1));
    if (modulus < 1e7)  // In steel it moves the loss by less than the error of the rebound's speed.
      check(result.gradient.at("contact.hertz.modulus")[0],
            derivative([&](double e) { return height(2, e, 0.1); }, modulus));
  }
}

TEST_CASE("a bounce far shorter than the step has the impulse that momentum asks for, under each integrator") {
  Scene scene = ball_under("hertz", 0.1, 100, "contact.hertz = { modulus = 1e11, dissipation = 0 }");
  scene.set("world.gravity", {0, 0, 0}).set("ball.position", {0, 0, 0.1517}).set("ball.velocity", {0, 0, -2});
  scene.configure("loss.place", R"({ type = "linear", of = "ball.contact_impulse.z", value = 1 })");
  for (const std::string type : {"verlet", "rk4", "implicit_euler"}) {
    CAPTURE(type);
    if (type == "implicit_euler") scene.configure("contact.hertz.modulus", "1e8");
    const Result result = simulate(scene.configure("integrator.type", type));
    CHECK(result.loss == Approx(2 + result.final.at("ball.velocity")[2]).epsilon(2e-3));
    if (type != "implicit_euler") CHECK(result.final.at("ball.velocity")[2] == Approx(2).epsilon(1e-3));
  }
}

TEST_CASE("Hertz's law finds the radius of an ellipsoid and of crossed capsules") {
  const auto depth = [](const std::string& bodies) {
    const Scene scene = Scene::parse(R"(
      world = { gravity = [0, 0, -10], duration = 1, steps = 500 }
      contact = { toi.law = "hertz", hertz.dissipation = 100 }
      )" + bodies);
    return scene.get("top.position")[2] - simulate(scene).final.at("top.position")[2];
  };
  const auto exact = [](double radius) {
    return Approx(std::pow(7.5e-6 / std::sqrt(radius), 2.0 / 3)).epsilon(1e-4).scale(0);
  };
  CHECK(depth(R"(plane.ground.normal = [0, 0, 1]
                 body.top = { shape = "ellipsoid", size = [0.6, 0.4, 0.2], position = [0, 0, 0.1] })") == exact(0.6));
  CHECK(depth(R"(body.bar = { shape = "capsule", radius = 0.1, length = 1, fixed = true, orientation = [1, 0, 0, 1] }
                 body.top = { shape = "capsule", radius = 0.1, length = 1, position = [0, 0, 0.2] })") == exact(0.1));
}

TEST_CASE("a slide follows the Stribeck curve, and friction at rest holds more") {
  const auto distance = [](double speed, double ratio) {
    double sum = 0;
    for (int i = 0; i < 4000; ++i) {
      const double v = speed * (i + 0.5) / 4000;
      sum += v / (10 * (0.3 * (1 + (ratio - 1) * std::exp(-v * v / 0.25)) + 0.1 * v)) * speed / 4000;
    }
    return sum;
  };
  Scene scene =
      ball_under("stribeck", 0.5, 250,
                 "contact.friction = 0.3\ncontact.stribeck = { static_ratio = 2, speed = 0.5, viscosity = 0.1 }");
  const Result result =
      gradient(scene.set("ball.velocity", {1, 0, 0}), {"ball.velocity", "contact.stribeck.static_ratio"});
  CHECK(result.loss - 0.1 == Approx(distance(1, 2)).epsilon(1e-4).scale(0));
  CHECK(result.gradient.at("ball.velocity")[0] ==
        Approx(derivative([&](double v) { return distance(v, 2); }, 1)).epsilon(1e-3).scale(0));
  CHECK(result.gradient.at("contact.stribeck.static_ratio")[0] ==
        Approx(derivative([&](double r) { return distance(1, r); }, 2)).epsilon(1e-3).scale(0));
  scene.set("ball.velocity", {0, 0, 0}).set("world.gravity", {5, 0, -10});
  CHECK(std::abs(simulate(scene).final.at("ball.position")[0]) < 1e-9);
}

TEST_CASE("LuGre's bristles follow Dahl's curve before they slide") {
  Scene scene = ball_under("lugre", 0.04, 40, "contact.friction = 0.5\ncontact.lugre.bristle_stiffness = 100");
  scene.set("ball.position", {0, 0, 0.1 - 1e-4}).set("ball.velocity", {0.2, 0, 0});
  // The energy is v^2 / 2 + g mu (x - mu / s (1 - exp(-s x / mu))), so its derivative by the start's speed is that.
  const Result place = gradient(scene, {"ball.velocity"});
  const Result speed = gradient(
      scene.configure("loss.place", R"({ type = "linear", of = "ball.velocity.x", value = 1 })"), {"ball.velocity"});
  const double x = place.final.at("ball.position")[0], v = speed.loss, bent = 1 - std::exp(-200 * x);
  CHECK(0.5 * v * v + 5 * (x - 0.005 * bent) == Approx(0.02).epsilon(1e-3).scale(0));
  CHECK(v * speed.gradient.at("ball.velocity")[0] + 5 * bent * place.gradient.at("ball.velocity")[0] ==
        Approx(0.2).epsilon(1e-3).scale(0));
}

TEST_CASE("LuGre without friction has the derivative of Coulomb's") {
  Scene scene = ball_under("lugre", 0.2, 200, "");
  scene.set("ball.position", {0, 0, 0.1 - 1e-4}).set("ball.velocity", {1, 0, 0});
  CHECK(gradient(scene, {"contact.friction"}).gradient.at("contact.friction")[0] ==
        Approx(-0.2).epsilon(0.02).scale(0));
}

TEST_CASE("anisotropic friction has an elliptic cone") {
  Scene scene = ball_under("anisotropic", 0.2, 200, "contact.friction = 0.4\ncontact.anisotropic.ratio = 0.5");
  const Result along = gradient(scene.set("ball.velocity", {1, 0, 0}), {"contact.anisotropic.ratio"});
  CHECK(along.final.at("ball.velocity")[0] == Approx(0.6));
  CHECK(along.gradient.at("contact.anisotropic.ratio")[0] == Approx(-0.08));
  CHECK(simulate(scene.set("ball.velocity", {0, 1, 0})).final.at("ball.velocity")[1] == Approx(0.2));
  // With maximal dissipation, d ln vx / d ln vy is the ratio squared.
  const Array askew = simulate(scene.set("ball.velocity", {1, 1, 0})).final.at("ball.velocity");
  CHECK(std::log(askew[0]) / std::log(askew[1]) == Approx(0.25).epsilon(1e-4));
}

TEST_CASE("a barrier stops a ball short of the ground, where its energy says") {
  Scene scene = ball_under("barrier", 0.1, 1000, "contact.barrier.dissipation = 0");
  scene.set("world.gravity", {0, 0, 0}).set("ball.position", {0, 0, 0.12}).set("ball.velocity", {0, 0, -1});
  const Array heights =
      simulate(scene, {.rows = 1001, .paths = {"ball.position.z"}}).trajectory.values.at("ball.position.z");
  const double gap = std::ranges::min(heights.data) - 0.1;
  CHECK(-1e4 * std::pow(gap - 0.01, 2) * std::log(gap / 0.01) == Approx(0.5).epsilon(1e-3));
}

TEST_CASE("under MuJoCo's law a ball rests at the depth that solref and solimp give") {
  Scene scene = ball_under("lcp", 1, 500, "contact.type = 'mujoco'\ncontact.mujoco.solimp = [0.8, 0.8, 0.01]");
  const Result result = gradient(scene, {"contact.mujoco.solref"});
  const double depth = 10 * (1 - 0.8) * 0.02 * 0.02;
  CHECK(0.1 - result.loss == Approx(depth).epsilon(1e-6).scale(0));
  CHECK(result.gradient.at("contact.mujoco.solref")[0] == Approx(-2 * depth / 0.02).epsilon(1e-6));
}

TEST_CASE("hard and soft laws act together, and a soft pair has spinning friction") {
  // The lower ball rests on a spring, and carries the upper one rigidly.
  const Scene stack = ball_under("lcp", 2, 1000, R"(
    body.top = { shape = "sphere", radius = 0.1, mass = 2, position = [0, 0, 0.3] }
    pair.mat = { between = ["ground"], law = "compliant", stiffness = 3e3, damping = 100 })");
  const Result settled = gradient(stack, {"top.mass", "mat.stiffness"});
  CHECK(settled.final.at("top.position")[2] == Approx(0.29).epsilon(1e-8));
  CHECK(settled.gradient.at("top.mass")[0] == Approx(-10 / 3e3).epsilon(1e-6).scale(0));
  CHECK(settled.gradient.at("mat.stiffness")[0] == Approx(30 / 9e6).epsilon(1e-6).scale(0));

  Scene spinning = ball_under("compliant", 0.1, 100, "contact.spinning_friction = 0.01");
  spinning.set("ball.position", {0, 0, 0.099}).set("ball.inertia", 0.01).set("ball.angular_velocity", {0, 0, 3});
  CHECK(simulate(spinning).final.at("ball.angular_velocity")[2] == Approx(2).epsilon(1e-6));
  spinning.configure("contact.toi.law", "lugre").set("ball.position", {0, 0, 0.1 - 1e-4});
  spinning.configure("loss.place", R"({ type = "linear", of = "ball.angular_velocity.z", value = 1 })");
  CHECK(gradient(spinning, {"contact.spinning_friction"}).gradient.at("contact.spinning_friction")[0] == Approx(-100));
}

TEST_CASE("a pair's law must be one, and says when it has no effect") {
  const auto load = [](const std::string& more) {
    return ball_under("lcp", 0.1, 10, "pair.mat.between = ['ground']\n" + more);
  };
  CHECK(contains(error_of([&] { load("pair.mat.law = 'pbd'"); }), "no law for a pair"));
  CHECK(contains(error_of([&] { load("pair.mat.law = 'hertz'\npair.mat.modulos = 1"); }), "modulus"));
  CHECK(any_contains(simulate(load("pair.mat.law = 'hertz'\ncontact.type = 'lcp'")).warnings, "has no effect"));
}

/// A spring whose force jumps by 20 N at a depth of 1 cm, with a viscous torque.
template <class T>
struct Detent final : ForceContact<T> {
  Vec3<T> force(const ForcePoint<T>& c) override { return {T(c.guard(0, -c.gap - 0.01) ? 30.0 : 10.0)}; }
  Vec3<T> torque(const ForcePoint<T>& c, const Vec3<T>& /*force*/) override { return -0.05 * c.spin; }
};

TEST_CASE("a law's own guard is located, and its torque acts") {
  register_plugin<Detent>("detent");
  Scene scene = ball_under("detent", 0.1, 50, "");
  scene.set("ball.velocity", {0, 0, -1.3}).set("ball.inertia", 0.01).set("ball.angular_velocity", {0, 0, 1});
  const auto height = [](double speed) { return 0.1 - 0.1 * speed + 10 * std::pow(0.1 - 0.01 / speed, 2); };
  for (const Mode mode : {Mode::reverse, Mode::forward}) {
    const Result result = gradient(scene, {"ball.velocity"}, {mode});
    CHECK(result.loss == Approx(height(1.3)).epsilon(1e-9));
    CHECK(-result.gradient.at("ball.velocity")[2] == Approx(derivative(height, 1.3)).epsilon(1e-8));
  }
  for (const char* type : {"toi", "detent"})
    CHECK(simulate(scene.configure("contact.type", type)).final.at("ball.angular_velocity")[2] ==
          Approx(std::exp(-0.5)).epsilon(3e-3));
}

/// Hard contact whose friction wears away with the distance slid.
template <class T>
struct Wearing final : ImpulseContact<T> {
  bool has_memory() const override { return true; }
  void solve(ContactProblem<T>& problem, std::span<T> impulses) override {
    for (std::size_t i = 0; i < problem.contacts.size(); ++i)
      problem.contacts[i].friction = lasting_friction(problem.point(i));
    solver.solve(problem, impulses);
  }
  T lasting_friction(const ContactPoint<T>& c) override {
    const T friction = c.friction * (1.0 - c.state[0]);
    c.state[0] += c.step * norm(c.slip());
    return friction;
  }
  CoulombSolver<T> solver;
};

TEST_CASE("a hard law keeps memory") {
  register_plugin<Wearing>("wearing");
  Scene scene = ball_under("wearing", 0.3, 300, "contact.friction = 0.4");
  scene.set("ball.velocity", {2.5, 0, 0});
  for (const auto& [type, tolerance] : {std::pair("toi", 1e-5), std::pair("wearing", 2e-3)}) {  // x'' = -4 (1 - x)
    const Result result = gradient(scene.configure("contact.type", type), {"ball.velocity"});
    CHECK(result.loss - 0.1 == Approx(1 - std::cosh(0.6) + 1.25 * std::sinh(0.6)).epsilon(tolerance));
    CHECK(result.gradient.at("ball.velocity")[0] == Approx(0.5 * std::sinh(0.6)).epsilon(tolerance));
  }
}

/// One Newton step of backward Euler, which for a linear force is all of it.
template <class T>
struct Linearised final : Integrator<T> {
  void advance(Dynamics<T>& d, const T& h) const override {
    const Rate a = d.rate(0), change = d.rate(1), residual = d.rate(2);
    d.displace(d.q, d.q, h, d.v);
    d.accelerate(a, d.q, d.v);
    d.combine(change, a, T(-1.0), a);
    d.solve(change, residual, [&] {
      d.multiply_jacobian(residual, d.q, d.v, h, change);
      d.combine(residual, residual, T(1.0), a);
      d.combine(residual, change, -h, residual);
    });
    d.combine(d.v, d.v, T(1.0), change);
    d.displace(d.q, d.q, h, change);
  }
  bool is_unconditionally_stable() const override { return true; }
};

TEST_CASE("implicit integrators have the closed form of backward Euler") {
  register_plugin<Linearised>("linearised");
  Scene scene = Scene::parse(R"(
    world = { duration = 0.3, steps = 3 }
    model.mass = { type = "spring", position = [[0, 0], [1.1, 0]], springs = [[0, 1]], pinned = [0], mass = 1, stiffness = 900, rest_length = 1 }
    loss.place = { type = "linear", of = "mass.position.1.x", value = 1 })");
  const auto exact = [](double k) { return 1 + 0.1 * std::real(std::pow(std::complex(1.0, 0.1 * std::sqrt(k)), -3)); };
  for (const char* type : {"implicit_euler", "linearised"}) {
    for (const Mode mode : {Mode::reverse, Mode::forward}) {
      const Result result = gradient(scene.configure("integrator.type", type), {"mass.stiffness"}, {mode});
      CHECK(result.loss == Approx(exact(900)).epsilon(1e-9));
      CHECK(result.gradient.at("mass.stiffness")[0] == Approx(derivative(exact, 900)).epsilon(1e-6).scale(0));
    }
  }
}

}  // namespace
}  // namespace saltus::test
