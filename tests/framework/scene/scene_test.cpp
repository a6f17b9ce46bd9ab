#include <cmath>
#include <saltus/recording.hpp>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

const std::string ball = R"(
world = { duration = 1, steps = 100 }
body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [1, 0] }
)";

std::string refusal(const std::string& toml, const std::vector<std::string>& overrides = {}) {
  return error_of([&] { simulate(Scene::parse(toml, {.overrides = overrides})); });
}

double final_x(const std::string& force) {
  return simulate(Scene::parse(ball, {.overrides = {"ball.velocity=[0, 0]", "ball.force=" + force}}))
      .final.at("ball.velocity")[0];
}

}  // namespace

TEST_CASE("paths pick numbers as JSON shows them") {
  Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 10 }
    model.net = { type = "spring", position = [[0, 1], [2, 3], [4, 5], [6, 7]], springs = [[0, 1]], stiffness = 1 })");
  CHECK(scene.get("net.position.2.y") == Array(5.0));
  CHECK(scene.get("net.position.1:3") == Array({2, 2}, {2, 3, 4, 5}));
  CHECK(scene.get("net.position.1:3.x") == Array{2, 4});
  scene.set("net.position.0:2.y", {8, 9});
  CHECK(scene.get("net.position").data == std::vector<double>{0, 8, 2, 9, 4, 5, 6, 7});
  CHECK(contains(error_of([&] { scene.get("net.position.4"); }), "0 to 3"));
  CHECK(contains(error_of([&] { scene.get("net.position.0.z"); }), "'z'"));
  CHECK(contains(error_of([&] { scene.get("net.positon"); }), "net.position"));
  CHECK(contains(error_of([&] { scene.set("world.energy", 1.0); }), "result"));
}

TEST_CASE("overrides apply in order, to defaults and to single numbers too") {
  const Scene scene = Scene::parse(
      ball, {.overrides = {"ball.velocity.x=7", "ball.velocity=[2, 3]", "ball.position.y=4", "world.gravity.y=-2"}});
  CHECK(scene.get("ball.velocity") == Array{2, 3});
  CHECK(scene.get("ball.position") == Array{0, 4});
  CHECK(scene.get("world.gravity") == Array{0, -2});
}

TEST_CASE("a scene can be built in code, and copies are independent") {
  Scene scene;
  scene.configure("world.duration", "2").configure("world.steps", "4");
  scene.configure("body.ball", R"({ shape = "sphere", radius = 1, velocity = [1, 2, 3] })");
  Scene faster = scene;
  faster.set("ball.velocity.z", 5.0).configure("integrator.type", "rk4");
  CHECK(relative_error(simulate(scene).final.at("ball.position"), {2, 4, 6}) < 1e-14);
  CHECK(relative_error(simulate(faster).final.at("ball.position"), {2, 4, 10}) < 1e-14);
}

TEST_CASE("mistakes are refused with their file, line and key") {
  const Scratch folder;
  const auto file =
      folder.write("typo.toml", "[world]\nduration = 1\nsteps = 3\n[body.ball]\nshape = \"sphere\"\nradus = 1\n");
  const std::string message = error_of([&] { Scene::load(file); });
  for (const char* part : {"typo.toml:6", "ball.radus", "radius"}) CHECK_MESSAGE(contains(message, part), message);

  CHECK(contains(refusal(ball + "[wrold]\nx = 1"), "world"));
  CHECK(contains(refusal(ball + "[plane.ball]\nnormal = [0, 1]"), "unique"));
  CHECK(contains(refusal(ball + "[plane.contact]\nnormal = [0, 1]"), "reserved"));
  CHECK(contains(refusal(ball + "[plane.ground]\npoint = [0, 1]"), "ground.normal"));
  CHECK(contains(refusal(ball, {"ball.size=[1, 1]"}), "no size"));
  CHECK(contains(refusal(ball, {"ball.force={ value = [1, 1], pieces = 101 }"}), "101 pieces"));
  CHECK(contains(refusal(ball, {"ball.torque=[1, 2]"}), "value"));
  CHECK(contains(refusal(ball, {"contact.toi.law=pbd"}), "is no law"));
  CHECK(contains(refusal(ball, {"contact.toi.law=toi"}), "is no law"));
  CHECK(contains(refusal(ball, {"contact.compliant.stifness=1"}), "stiffness"));
}

TEST_CASE("a contact model that is not in use warns when it is set or differentiated") {
  CHECK(any_contains(Scene::parse(ball, {.overrides = {"contact.compliant.stiffness=5"}}).warnings(), "not in use"));
  const Result result = gradient(Scene::parse(ball), {"contact.compliant.stiffness"});
  CHECK(any_contains(result.warnings, "not in use"));
  CHECK(result.gradient.at("contact.compliant.stiffness")[0] == 0.0);
}

TEST_CASE("signals give the impulse of their pieces") {
  CHECK(final_x("[3, 0]") == doctest::Approx(3.0));
  CHECK(final_x("[[1, 0], [2, 0], [4, 0]]") == doctest::Approx(0.34 * 1 + 0.33 * 2 + 0.33 * 4));
  CHECK(final_x("{ value = [[1, 0], [5, 0]], period = 0.4 }") == doctest::Approx(0.6 * 1 + 0.4 * 5));
  CHECK(final_x("{ value = [[0, 0], [4, 0], [0, 0]], interpolation = 'linear' }") == doctest::Approx(2.0));
  CHECK(final_x("{ value = [[0, 0], [4, 0]], interpolation = 'linear', period = 0.8 }") == doctest::Approx(1.6 + 0.2));
}

TEST_CASE("the more specific pair wins, and a tie is an error") {
  const std::string drop = ball + R"(
    contact.restitution = 0.1
    plane.ground.normal = [0, 1]
    pair.any = { between = ["ground"], restitution = 0.5 }
  )";
  const auto rebound = [&](const std::string& more) {
    return simulate(Scene::parse(drop + more, {.overrides = {"ball.velocity=[0, -2]"}})).final.at("ball.velocity")[1];
  };
  CHECK(rebound("") == doctest::Approx(1.0));
  CHECK(rebound("pair.both = { between = ['ground', 'ball'], restitution = 0.8 }") == doctest::Approx(1.6));
  CHECK(rebound("pair.both = { between = ['ground', 'ball'], friction = 0.8 }") == doctest::Approx(0.2));
  CHECK(rebound("pair.both = { between = ['ground', 'ball'], collide = false }") == doctest::Approx(-2.0));
  CHECK(contains(refusal(drop + "pair.other = { between = ['ball'], friction = 1 }"), "ties"));
  CHECK(contains(refusal(drop + "pair.other = { between = ['bal'], friction = 1 }"), "'ball'"));
}

TEST_CASE("a saved scene replays to the same result") {
  Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 200 }
    body.box = { shape = "box", size = [1, 2], torque = { value = 1, pieces = 4 } }
    model.duo = { type = "spring", position = [[5, 0], [6, 0]], springs = [[0, 1]], stiffness = 10 })");
  scene.set("duo.position.1.x", 6.5).set("box.mass", 3.0).set("box.torque", {1, 2, 3, 0.1});
  const Scratch folder;
  scene.save(folder.path() / "saved.toml");
  const Scene saved = Scene::load(folder.path() / "saved.toml");
  CHECK(simulate(saved).final == simulate(scene).final);
  CHECK(saved.get("duo.rest_length")[0] == 1.0);
  CHECK_FALSE(saved.describe("box.inertia").given);
}

TEST_CASE("a recording sets the time, the signals and the start, whose velocity is estimated") {
  Recording recording{.name = "throw", .time = {2.0, 2.1, 2.25, 2.3, 2.5}};
  Array& positions = recording.values["ball.position"] = Array::filled({5, 2}, NAN);
  for (std::size_t row = 0; row < 5; ++row) {
    const double t = recording.time[row] - 2.0;
    positions[2 * row] = 3 + 4 * t + t * t;
  }
  recording.values["ball.force"] = Array({5, 2}, {2, 0, 2, 0, NAN, 10, 2, 0, 99, 99});
  const Scene scene =
      Scene::parse(ball + "loss.path = { type = 'tracking', of = 'ball.position' }").following(recording);
  CHECK(scene.duration() == doctest::Approx(0.5));
  CHECK(relative_error(scene.get("ball.velocity"), {4, 0}) < 1e-10);
  const Result result = simulate(scene);
  CHECK(result.loss < 1e-20);
  CHECK(result.final.at("ball.velocity")[1] == doctest::Approx(10 * 0.05));
}

TEST_CASE("a period keeps the rule for pieces, and none may be shorter than a step") {
  CHECK(final_x("{ value = [[1, 0], [2, 0], [4, 0]], period = 1 }") == final_x("[[1, 0], [2, 0], [4, 0]]"));
  CHECK(contains(refusal(ball, {"ball.force={ value = [[1, 0], [-1, 0]], period = 0.01 }"}), "200"));
}

TEST_CASE("what can have no effect, or no meaning, is said") {
  CHECK(any_contains(Scene::parse(ball + "pair.p = { between = ['ball', 'ball'], friction = 1 }").warnings(),
                     "no effect"));
  const Scene soft = Scene::parse(ball, {.overrides = {"contact.type=compliant"}});
  CHECK(contains(error_of([&] { gradient(soft, {"contact.compliant.damping"}, {.mode = Mode::finite}); }), "--set"));
}

TEST_CASE("a step too long for a tumbling body gets the number of steps that would do") {
  const std::string rod = R"(
    world = { duration = 0.4, steps = 20 }
    integrator.type = "symplectic_euler"
    body.rod = { shape = "capsule", radius = 0.05, length = 0.4, angular_velocity = [20, 10, 0] })";
  CHECK(any_contains(simulate(Scene::parse(rod)).warnings, "spin of rod"));
  CHECK(contains(refusal(rod, {"world.steps=2"}), "world.steps"));
  CHECK(simulate(Scene::parse(rod, {.overrides = {"world.steps=1000"}})).warnings.empty());
}

TEST_CASE("a default that follows other values is read as it now stands") {
  CHECK(Scene::parse(ball).set("ball.mass", 5).get("ball.inertia")[0] == doctest::Approx(0.4 * 5 * 0.01));
}

TEST_CASE("one number can be set under the name of its group too") {
  CHECK(Scene::parse(ball, {{"body.ball.position.y=2"}}).get("ball.position") == Array{0, 2});
}

TEST_CASE("a reserved name, a vast normal and an endless energy are refused") {
  CHECK(contains(refusal(ball + "body.format = { shape = 'sphere', radius = 1 }"), "reserved"));
  CHECK(contains(refusal(ball + "plane.floor.normal = [0, 1e200]"), "floor.normal: must be a direction"));
  CHECK(contains(refusal(ball, {"ball.velocity=[1e200, 0]"}), "not finite"));
}

TEST_CASE("a loss on a body's constant offset says that it is none on its place") {
  CHECK(any_contains(
      Scene::parse(ball + "loss.l = { type = 'linear', of = 'ball.center_of_mass', value = [1, 0] }").warnings(),
      "constant offset"));
}

TEST_CASE("a name with an inch mark can be set and saved") {
  const Scratch folder;
  Scene scene = Scene::parse(ball + "body.'2\" ball' = { shape = 'sphere', radius = 0.1, position = [5, 5] }");
  scene.set("2\" ball.mass", 3).save(folder.path() / "a.toml");
  CHECK(Scene::load(folder.path() / "a.toml").get("2\" ball.mass")[0] == 3);
}

TEST_CASE("thousands of bodies on one spot are refused as an overlap") {
  std::string heap = "world = { duration = 1, steps = 1 }\n";
  for (int i = 0; i < 2500; ++i) heap += "body.b" + std::to_string(i) + " = { shape = 'sphere', radius = 1 }\n";
  CHECK(contains(refusal(heap), "overlap"));
}
