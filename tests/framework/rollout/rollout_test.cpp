#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <saltus/simulate.hpp>
#include <thread>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

namespace {

std::atomic<long> allocations{0};

Scene strike(int steps, const std::string& first = "cue", const std::string& second = "struck") {
  return Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, -1], duration = 1, steps = {0} }}
    contact = {{ restitution = 0.9, friction = 0.2 }}
    plane.ground.normal = [0, 1]
    body.{1} = {{ shape = "sphere", radius = 0.2, position = [-2, 0.2], force = {{ value = [8, 0], pieces = 4 }} }}
    body.{2} = {{ shape = "box", size = [0.4, 0.5], position = [-1, 0.25] }}
    loss.miss = {{ type = "target", of = "{2}.position", value = [0, 0] }})",
                                  steps, first, second));
}

}  // namespace

// Counts the allocations of the whole process.
SALTUS_API void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
SALTUS_API void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
SALTUS_API void operator delete(void* memory) noexcept { std::free(memory); }
SALTUS_API void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

TEST_CASE("the step loop allocates nothing, with contact and in reverse mode too") {
  const auto count = [](int steps) {
    const Scene scene = strike(steps);
    gradient(scene, {"cue.force"});
    const long before = allocations;
    const auto impacts = static_cast<long>(gradient(scene, {"cue.force"}).impacts.size());
    return std::pair(allocations - before, impacts);
  };
  const auto [few, few_impacts] = count(200);
  const auto [many, many_impacts] = count(2000);
  CHECK(few > 0);  // The result is allocated, which shows that the count works.
  CHECK(many - few <= std::abs(many_impacts - few_impacts));
}

TEST_CASE("nor does a step of an arm with dry friction in its joints") {
  const auto count = [](int steps) {
    const Scene scene = Scene::parse(fmt::format(R"(
      world = {{ gravity = [0, 0, -9.8], duration = 0.2, steps = {} }}
      model.arm = {{ type = "arm", urdf = '{}', joint_friction = 0.5, damping = 0.1 }}
      loss.it = {{ type = "linear", of = "arm.position.1", value = 1 }})",
                                                 steps, source_file("tests/plugins/arm/crane.urdf").string()));
    gradient(scene, {"arm.velocity"}, {.mode = Mode::reverse});
    const long before = allocations;
    gradient(scene, {"arm.velocity"}, {.mode = Mode::reverse});
    return allocations - before;
  };
  CHECK(count(1000) == count(100));
}

TEST_CASE("the order of the bodies changes nothing") {
  const Result one = gradient(strike(300, "a", "b"), {"a.force"});
  const Result other = gradient(strike(300, "b", "a"), {"b.force"});
  CHECK(one.loss == Approx(other.loss).epsilon(1e-8));
  CHECK(relative_error(one.gradient.at("a.force"), other.gradient.at("b.force")) < 1e-6);
}

TEST_CASE("two threads may use one scene") {
  const Scene scene = strike(300);
  const Result alone = gradient(scene, {"cue.force"});
  Result beside;
  std::thread thread([&] { beside = gradient(scene, {"cue.force"}); });
  CHECK(gradient(scene, {"cue.force"}).gradient == alone.gradient);
  thread.join();
  CHECK(beside.gradient == alone.gradient);
}

TEST_CASE("contact forces and impacts are paths, with gradients") {
  const std::string drop = R"(
    world = { gravity = [0, -10], duration = 1, steps = 100 }
    body.ball = { shape = "sphere", radius = 0.1, mass = 2, position = [0, 0.9] }
    plane.ground.normal = [0, 1]
    loss.it = { type = "linear", value = 1, of = )";
  const auto derivative = [&](const char* of, const char* by) {
    const Result result = gradient(Scene::parse(fmt::format("{}'{}' }}", drop, of)), {by}, {.mode = Mode::reverse});
    return Array{result.loss, result.gradient.at(by)[0]};
  };
  CHECK(relative_error(derivative("ball.contact_force.y", "ball.mass"), {20, 10}) < 1e-8);
  CHECK(relative_error(derivative("ground.contact_force.y", "world.gravity.y"), {-20, 2}) < 1e-8);
  CHECK(relative_error(derivative("ball.impact_time", "ball.position.y"), {0.4, 0.25}) < 1e-8);
  CHECK(relative_error(derivative("ball.impact_impulse", "ball.mass"), {8, 4}) < 1e-8);
}

TEST_CASE("an overlap at the start is removed under a hard law, and is compression under a force law") {
  Scene scene = Scene::parse(R"(
    world = { duration = 0.5, steps = 5000 }
    contact.restitution = 1
    body.light = { shape = "sphere", radius = 0.1, mass = 1 }
    body.heavy = { shape = "sphere", radius = 0.1, mass = 3, position = [0.188, 0] }
    loss.x = { type = "linear", of = "light.position.x", value = 1 })");
  for (const std::string type : {"toi", "impulse", "lcp", "convex", "pbd"}) {
    CAPTURE(type);
    const Result result = gradient(scene.configure("contact.type", type), {"heavy.mass", "light.radius"});
    CHECK(result.loss == doctest::Approx(-0.009).epsilon(1e-10));  // The centre of mass stays.
    CHECK(result.final.at("world.energy")[0] == 0);
    CHECK(result.gradient.at("heavy.mass")[0] == doctest::Approx(-0.012 / 16).epsilon(1e-10));
    CHECK(result.gradient.at("light.radius")[0] == doctest::Approx(-0.75).epsilon(1e-10));
    CHECK(any_contains(result.warnings, "overlap by 0.012 m"));
  }
  const Result soft = simulate(scene.configure("contact.type", "compliant"));
  CHECK(relative_error(soft.final.at("world.energy"), 0.5 * 1e4 * 0.012 * 0.012) < 1e-3);
}

TEST_CASE("a trajectory has evenly spread rows, from the start to the end") {
  const Trajectory path = simulate(strike(100), {.rows = 5, .paths = {"cue.force.x"}}).trajectory;
  CHECK(path.time == std::vector<double>{0, 0.25, 0.5, 0.75, 1});
  CHECK(path.values.at("cue.force.x") == Array{8, 8, 8, 8, 8});
}
