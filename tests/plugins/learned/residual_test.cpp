// The truth is a ball under a gravity and with a mass that the simple scene has wrong, so the gap is known.
#include <fmt/format.h>

#include <cmath>
#include <random>
#include <saltus/learn.hpp>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus {
namespace {

using namespace test;

Scene plain() {
  return Scene::parse(R"(
    world = { gravity = [0, -9], duration = 0.2, steps = 10 }
    body.ball = { shape = "sphere", radius = 0.1, velocity = [0.5, 0.2], force = [1, 2] }
    loss.miss = { type = "target", of = "ball.position", value = [1, 1] }
    [collect]
    "ball.velocity" = [-1, 1]
    "ball.force" = [-3, 3]
  )");
}

Scene truth() { return plain().set("world.gravity", {0, -10}).set("ball.mass", 1.25); }
Scene simple() { return plain().configure("model.gap", "{ type = 'residual', of = 'ball', width = 8 }"); }

const std::vector<Recording>& recordings() {
  static const Collection data = collect(truth(), {.count = 40});
  return data.recordings;
}

const Training& training() {
  static const Training done = train(simple(), recordings(), {.iterations = 1500, .batch = 64, .checks = 10});
  return done;
}

/// From the closed form of the true flight.
double miss_of(const Scene& scene) {
  const Array end = simulate(scene).final.at("ball.position");
  return std::hypot(end[0] - (0.5 * 0.2 + 0.02 * 1 / 1.25), end[1] - (0.2 * 0.2 + 0.02 * (2 / 1.25 - 10)));
}

TEST_CASE("without weights a residual changes nothing") {
  CHECK(simulate(simple()).final.at("ball.position") == simulate(plain()).final.at("ball.position"));
  CHECK(relative_error(gradient(simple(), {"ball.velocity"}).gradient.at("ball.velocity"),
                       gradient(plain(), {"ball.velocity"}).gradient.at("ball.velocity")) < 1e-14);
}

TEST_CASE("a residual trained on single steps closes the gap to the closed form") {
  const Scratch folder;
  CHECK(training().warnings.empty());
  CHECK(training().initial_loss == doctest::Approx(1).epsilon(0.5));
  CHECK(miss_of(with_weights(simple(), training(), folder.path() / "w")) < miss_of(plain()) / 30);
}

TEST_CASE("a residual trains on rollouts, where rows are several steps apart") {
  const Scratch folder;
  const Collection sparse = collect(truth().configure("collect.every", "2"), {.count = 40});
  const Scene scene = simple().configure("gap.horizon", "2");
  const Training done = train(scene, sparse.recordings, {.iterations = 250, .batch = 4, .rate = 0.02, .checks = 5});
  CHECK(miss_of(with_weights(scene, done, folder.path() / "w")) < miss_of(plain()) / 8);
}

TEST_CASE("training goes on from given weights") {
  const Scratch folder;
  const Scene trained = with_weights(simple(), training(), folder.path() / "w");
  CHECK(train(trained, recordings(), {.iterations = 1, .batch = 64}).initial_loss == doctest::Approx(training().loss));

  const Collection real = collect(truth().set("world.gravity", {0, -10.5}), {.count = 40, .seed = 5});
  const Training tuned = train(trained, real.recordings, {.iterations = 1500, .batch = 64, .checks = 4});
  CHECK(tuned.loss < tuned.initial_loss / 20);
}

TEST_CASE("a residual falls back to no correction where the gap is only noise, and says so") {
  const Scratch folder;
  std::vector<Recording> noisy = collect(plain(), {.count = 20}).recordings;
  std::mt19937_64 random(1);
  for (Recording& recording : noisy) {
    for (double& x : recording.values.at("ball.position").data) x += std::normal_distribution(0.0, 1e-3)(random);
  }
  const Training done = train(simple(), noisy, {.iterations = 300, .batch = 32, .validation = 0.3, .checks = 10});
  CHECK(any_contains(done.warnings, "falls back to no correction"));
  CHECK(simulate(with_weights(simple(), done, folder.path() / "w")).final.at("ball.position") ==
        simulate(plain()).final.at("ball.position"));
}

TEST_CASE("gradients through a residual agree in all three modes") {
  const Scratch folder;
  const Scene scene = with_weights(simple(), training(), folder.path() / "w");
  const std::vector<std::string> paths{"ball.velocity", "ball.force", "gap.parameters", "gap.output_scale"};
  const Values reverse = gradient(scene, paths, {.mode = Mode::reverse}).gradient;
  const Values forward = gradient(scene, paths, {.mode = Mode::forward}).gradient;
  for (const std::string& path : paths) CHECK(relative_error(reverse.at(path), forward.at(path)) < 1e-5);

  const auto loss_at = [&](double push) { return simulate(Scene(scene).set("ball.force", {push, 2})).loss; };
  CHECK(reverse.at("ball.force")[0] == doctest::Approx((loss_at(1.01) - loss_at(0.99)) / 0.02).epsilon(1e-4).scale(0));
}

TEST_CASE("a corrected quaternion stays of unit length") {
  const Scratch folder;
  Scene scene = Scene::parse(R"(
    world = { duration = 0.2, steps = 10 }
    body.box = { shape = "box", size = [1, 2, 3], torque = [1, 0, 0] }
    collect = { "box.angular_velocity" = [-2, 2] }
  )");
  const Collection data = collect(Scene(scene).set("box.mass", 0.5), {.count = 40});
  scene.configure("model.gap", "{ type = 'residual', of = 'box', width = 8 }");
  const Training done = train(scene, data.recordings, {.iterations = 300, .batch = 32, .checks = 3});
  REQUIRE(done.warnings.empty());
  const Array q = simulate(with_weights(scene, done, folder.path() / "w")).final.at("box.orientation");
  CHECK(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] == doctest::Approx(1).epsilon(1e-14));
}

TEST_CASE("weights that do not fit the scene are refused") {
  const Scratch folder;
  const Scene scene = with_weights(simple(), training(), folder.path() / "w");
  const auto refusal = [&](const char* path, const std::string& value) {
    return error_of([&] { simulate(Scene(scene).configure(path, value)); });
  };
  CHECK(contains(refusal("world.steps", "20"), "trained at a frame time of 0.02 s"));
  CHECK(contains(refusal("gap.width", "9"), "trained with width = 8"));
  CHECK(contains(refusal("gap.of", "'bal'"), "ball"));
  const std::string file = (folder.path() / "w").string();
  CHECK(contains(refusal("model.sand", fmt::format("{{ type = 'gns', weights = '{}' }}", file)), "not of a gns model"));
  CHECK(contains(error_of([&] {
                   Scene::parse(
                       fmt::format("world = {{ duration = 0.2, steps = 10 }}\n"
                                   "body.ball = {{ shape = 'sphere', radius = 1, position = [0, 0, 0] }}\n"
                                   "model.gap = {{ type = 'residual', of = 'ball', weights = '{}' }}",
                                   file));
                 }),
                 "6 numbers of state"));
}

TEST_CASE("a weights file that is cut short or damaged gets an error that names it") {
  const Scratch folder;
  const std::string& whole = training().weights;
  const auto refusal = [&](const std::string& bytes) {
    return error_of(
        [&] { simulate(with_weights(simple(), {.model = "gap", .weights = bytes}, folder.path() / "bad.st")); });
  };
  for (std::size_t size = 0; size < whole.size(); size += 97) {
    const std::string message = refusal(whole.substr(0, size));
    CHECK((contains(message, "bad.st") && contains(message, "truncated")));
  }
  const auto replaced = [&](const std::string& from, const std::string& to) {
    return std::string(whole).replace(whole.find(from), from.size(), to);
  };
  CHECK(contains(refusal(replaced("\"layers\":\"2\"", "\"layers\":\"3\"")), "settings in its metadata need"));
  CHECK(contains(refusal(replaced("[8,8]", "[9,8]")), "does not match its bytes"));
  CHECK(contains(refusal(replaced("F32", "I32")), "float32"));
  CHECK(contains(refusal(replaced("\"dtype\"", "\"dtype ")), "header is damaged"));
  CHECK(contains(refusal(whole.substr(0, whole.size() - 4) + "\xff\xff\xff\x7f"), "nan"));
}

TEST_CASE("without weights a residual leaves a loss's instant where it is") {
  CHECK(simulate(simple().configure("miss.time", "0.033")).loss ==
        simulate(plain().configure("miss.time", "0.033")).loss);
}

TEST_CASE("weights are refused for another model, and training under an override") {
  const Scratch folder;
  Scene other = with_weights(simple(), training(), folder.path() / "w");
  other.configure("model.net", "{ type = 'spring', position = [[5, 5]], springs = [[0, 'ball']], stiffness = 1 }");
  CHECK(contains(error_of([&] { simulate(other.configure("gap.of", "net")); }), "train them for this model"));
  const Scene scaled = simple().configure("gap.output_scale", "[1, 1, 1, 1, 1, 1]");
  CHECK(contains(error_of([&] { train(scaled, recordings()); }), "gap.output_scale: would override"));
}

}  // namespace
}  // namespace saltus
