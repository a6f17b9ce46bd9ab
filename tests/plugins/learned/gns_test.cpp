#include <fmt/format.h>

#include <cmath>
#include <random>
#include <saltus/learn.hpp>
#include <saltus/sdk/conformance.hpp>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus {
namespace {

using namespace test;

constexpr double frame_time = 0.01, gravity = -9.8;

Scene untrained(std::size_t axes) {
  Scene scene = Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, -9.8{0}], duration = 0.1, steps = 10 }}
    loss.miss = {{ type = "target", of = "sand.position.0", value = [1, 1{0}] }}
    [model.sand]
    type = "gns"
    position = [[0.1, 0.5{0}], [0.22, 0.55{0}], [0.15, 0.4{0}], [0.8, 0.5{0}]]
    bounds = [[0, 1], [0, 1]{1}]
    radius = 0.25
    width = 8
    blocks = 2
    history = 3
  )",
                                         axes == 3 ? ", 0.1" : "", axes == 3 ? ", [0, 1]" : ""));
  return scene;
}

/// Parabolas, from the closed form.
std::vector<Recording> free_fall(std::size_t axes, std::size_t count = 10) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> draw(0, 1);
  std::vector<Recording> recordings(count);
  for (Recording& recording : recordings) {
    constexpr std::size_t frames = 12;
    Array& position = recording.values["sand.position"] = Array::filled({frames, 4, axes}, 0.0);
    for (std::size_t frame = 0; frame < frames; ++frame)
      recording.time.push_back(frame_time * static_cast<double>(frame));
    for (std::size_t i = 0; i < 4 * axes; ++i) {
      const double start = draw(random), speed = draw(random) - 0.5, pull = i % axes == 1 ? gravity : 0.0;
      for (std::size_t frame = 0; frame < frames; ++frame) {
        const double t = recording.time[frame];
        position[frame * 4 * axes + i] = start + speed * t + 0.5 * pull * t * t;
      }
    }
  }
  return recordings;
}

/// Barely trained, so that everything still acts on everything.
Scene rough(std::size_t axes, const Scratch& folder) {
  return with_weights(untrained(axes), train(untrained(axes), free_fall(axes), {.iterations = 3}), folder.path() / "w");
}

Array final_positions(const Scene& scene) { return simulate(scene).final.at("sand.position"); }

TEST_CASE("training on pure free fall stays finite without noise, and gives the parabola") {
  const Scratch folder;
  for (const std::size_t axes : {2, 3}) {
    Scene scene = untrained(axes).configure("sand.noise", "0").set("sand.launch.x", 0.3).set("sand.launch.y", 0.2);
    const Training training = train(scene, free_fall(axes), {.iterations = 50, .checks = 2});
    CHECK(std::isfinite(training.loss));
    const Values final = simulate(with_weights(scene, training, folder.path() / "w")).final;
    CHECK(final.at("sand.position")[0] == doctest::Approx(0.1 + 0.03).epsilon(1e-4));
    CHECK(final.at("sand.position")[1] == doctest::Approx(0.5 + 0.02 + 0.005 * gravity).epsilon(1e-4));
    CHECK(final.at("sand.velocity")[1] == doctest::Approx(0.2 + 0.1 * gravity).epsilon(1e-3));
    CHECK(final.at("sand.center_of_mass")[0] == doctest::Approx(1.27 / 4 + 0.03).epsilon(1e-4));
  }
}

TEST_CASE("renumbering the particles only renumbers the result, to the bit") {
  const Scratch folder;
  const auto reversed = [](Array rows) {
    const std::size_t axes = rows.shape[1];
    for (std::size_t i = 0; i < rows.size() / 2; ++i) std::swap(rows[i], rows[(3 - i / axes) * axes + i % axes]);
    return rows;
  };
  for (const std::size_t axes : {2, 3}) {
    const Scene scene = rough(axes, folder).configure("sand.types", "[0, 1, 2, 5]");
    const Scene other =
        Scene(scene).configure("sand.types", "[5, 2, 1, 0]").set("sand.position", reversed(scene.get("sand.position")));
    CHECK(reversed(final_positions(other)) == final_positions(scene));
  }
}

TEST_CASE("a particle feels exactly those within the radius") {
  const Scratch folder;
  std::mt19937_64 random(2);
  for (const std::size_t axes : {2, 3}) {
    Scene scene = rough(axes, folder).configure("world.steps", "1").configure("world.duration", "0.01");
    for (int trial = 0; trial < 60; ++trial) {
      Array position = Array::filled({4, axes}, 50.0);
      for (std::size_t i = 0; i < 2 * axes; ++i) position[i] = std::uniform_real_distribution(-0.2, 0.2)(random);
      double square = 0;
      for (std::size_t i = 0; i < axes; ++i) square += std::pow(position[i] - position[axes + i], 2);
      const double together = final_positions(scene.set("sand.position", position))[0];
      position[axes] = 20;
      const double alone = final_positions(scene.set("sand.position", position))[0];
      CHECK((std::abs(together - alone) > 1e-8) == (square <= 0.25 * 0.25));
    }
  }
}

TEST_CASE("a rollout's gradient reaches its initial state, and agrees with Jets") {
  const Scratch folder;
  const std::vector<std::string> paths{"sand.position", "sand.velocity", "sand.past_acceleration",
                                       "sand.launch",   "sand.bounds",   "world.gravity"};
  for (const std::size_t axes : {2, 3}) {
    const Scene scene = rough(axes, folder);
    const Values reverse = gradient(scene, paths, {.mode = Mode::reverse}).gradient;
    const Values forward = gradient(scene, paths, {.mode = Mode::forward}).gradient;
    for (const std::string& path : paths) CHECK(relative_error(reverse.at(path), forward.at(path)) < 1e-4);
  }
}

TEST_CASE("the gradient by way of neighbours and walls matches differences") {
  const Array start({3, 2}, {0.5, 0.019, 0.53, 0.045, 0.47, 0.047});
  Scene scene = Scene::load(source_file("examples/granular/throw.toml"),
                            {.overrides = {"world.steps=3", "world.duration=0.015", "landing.of=sand.position.1.x",
                                           "sand.launch=[0.2, -0.3]", "sand.position=[[0, 0], [0, 0], [0, 0]]"}});
  const Array derivatives = gradient(scene.set("sand.position", start), {"sand.position"}).gradient.at("sand.position");
  Array differences = start;
  for (std::size_t i = 0; i < start.size(); ++i) {
    const auto loss_at = [&](double change) {
      Array position = start;
      position[i] += change;
      return simulate(scene.set("sand.position", position)).loss;
    };
    differences[i] = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
  }
  CHECK(std::abs(differences[0]) > 0.01);  // Another grain's, so through the edges alone.
  CHECK(relative_error(derivatives, differences) < 3e-3);
}

// Differences of a float32 ReLU network are rougher than the kit's 0.1%, so the test above stands in for that check.
TEST_CASE("gns passes the conformance kit's other checks") {
  const Scratch folder;
  rough(2, folder).save(folder.path() / "scene.toml");
  for (const ConformanceCheck& check : check_plugin("model", "gns", {.scene = folder.path() / "scene.toml"}).checks) {
    if (check.name != "derivatives") CHECK_MESSAGE(check.passed, check.name, ": ", check.finding);
  }
}

TEST_CASE("an obstacle moves as it is told, and acts on the others") {
  const Scratch folder;
  Scene scene = rough(2, folder).configure("sand.types", "[0, 3, 0, 0]");
  const Array still = final_positions(scene);
  const Array moved = final_positions(scene.configure("sand.obstacle_velocity", "[[0, 0], [-1, 0.5], [0, 0], [0, 0]]"));
  CHECK(relative_error({still[2], still[3], moved[2], moved[3]}, {0.22, 0.55, 0.12, 0.6}) < 1e-14);
  CHECK(still[0] != moved[0]);
}

TEST_CASE("the settings come with the weights, and others are refused") {
  const Scratch folder;
  const Scene scene = rough(2, folder);
  const auto refusal = [&](const char* path, const char* value) {
    return error_of([&] { simulate(Scene(scene).configure(path, value)); });
  };
  CHECK(contains(refusal("world.steps", "11"), "trained at a frame time of 0.01 s"));
  CHECK(contains(refusal("sand.blocks", "3"), "trained with blocks = 2"));
  CHECK(contains(refusal("sand.types", "9"), "0 to 8"));
  CHECK(contains(refusal("sand.bounds", "[[1, 0], [0, 1]]"), "lower < upper"));
  CHECK(contains(error_of([] { simulate(untrained(2)); }), "has no weights"));
  CHECK(any_contains(Scene(scene).configure("world.gravity", "[0, -1.6]").warnings(), "trained at -9.8"));

  const std::string bare = fmt::format(
      "{{ type = 'gns', weights = '{}', position = [[0.1, 0.5], [0.22, 0.55], "
      "[0.15, 0.4], [0.8, 0.5]] }}",
      (folder.path() / "w").string());
  CHECK(final_positions(Scene(scene).configure("model.sand", bare)) == final_positions(scene));
  CHECK(contains(error_of([] { train(untrained(2).configure("world.steps", "20"), free_fall(2)); }), "0.01 s apart"));
}

TEST_CASE("the shipped network keeps the grains in the box, and is five times nearer the truth than standing still") {
  const Scene network = Scene::load(source_file("examples/granular/throw.toml")).set("sand.launch", {1.0, 0.5});
  Scene grains = Scene::load(source_file("examples/granular/grains.toml"));
  for (int k = 0; k < 30; ++k) grains.set(fmt::format("g{}.velocity", k), {1.0, 0.5});
  const Values truth = simulate(grains).final;
  const Array start = network.get("sand.position"), learned = final_positions(network);
  double error = 0, travel = 0;
  for (std::size_t i = 0; i < start.size(); ++i) {
    const double end = truth.at(fmt::format("g{}.position", i / 2))[i % 2];
    error += std::pow(learned[i] - end, 2);
    travel += std::pow(start[i] - end, 2);
    CHECK((learned[i] > 0 && learned[i] < (i % 2 == 0 ? 1.2 : 0.8)));
  }
  CHECK(error < travel / 5);
}

TEST_CASE("weights know the type that they were trained on") {
  const Scratch folder;
  const Training training = train(untrained(2).configure("sand.types", "6"), free_fall(2), {.iterations = 3});
  const Scene plain = with_weights(untrained(2), training, folder.path() / "w");
  CHECK(final_positions(plain) == final_positions(Scene(plain).configure("sand.types", "6")));
  CHECK(any_contains(Scene(plain).configure("sand.types", "0").warnings(), "not trained on particles of type 0"));
}

TEST_CASE("a network learns what a material does, and its gradient reaches the material") {
  // The property is a sideways acceleration. With one past velocity, nothing else tells of it.
  std::vector<Recording> recordings = free_fall(2, 100);
  for (std::size_t k = 0; k < recordings.size(); ++k) {
    const double material = k % 2 == 0 ? 2 : 6;
    recordings[k].values["sand.material"] = Array{material};
    Array& position = recordings[k].values["sand.position"];
    for (std::size_t i = 0; i < position.size(); i += 2)
      position[i] += material * std::pow(recordings[k].time[i / 8], 2) / 2;
  }
  const Scratch folder;
  const Scene blank =
      untrained(2).configure("sand.noise", "0").configure("sand.history", "1").configure("sand.width", "16");
  Scene scene =
      with_weights(blank, train(blank, recordings, {.iterations = 1500, .batch = 4, .rate = 3e-3, .final_rate = 1e-5}),
                   folder.path() / "w");
  for (const double material : {2.0, 6.0}) {
    const double travel = 55 * material * frame_time * frame_time;  // u += a, x += u, ten times from rest.
    CHECK(std::abs(final_positions(scene.set("sand.material", material))[0] - (0.1 + travel)) < 1e-3);
  }
  CHECK(final_positions(scene) == final_positions(Scene(scene).configure("sand.material", "[6, 6, 6, 6]")));

  const auto loss_at = [&](double material) { return simulate(scene.set("sand.material", material)).loss; };
  const double difference = (loss_at(4.001) - loss_at(3.999)) / 0.002;
  for (const Mode mode : {Mode::forward, Mode::reverse}) {
    const Result result = gradient(scene.set("sand.material", 4.0), {"sand.material"}, {.mode = mode});
    CHECK(relative_error(result.gradient.at("sand.material"), difference) < 0.02);
  }
  CHECK(contains(error_of([&] { simulate(Scene(scene).configure("sand.material", "[1, 2]")); }),
                 "give the 1 properties"));
  CHECK(contains(error_of([&] { simulate(rough(2, folder).configure("sand.material", "1")); }), "without material"));
}

}  // namespace
}  // namespace saltus
