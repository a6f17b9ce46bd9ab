// Replays the solution that each example keeps, and checks it against the goal in its README.
#include <cmath>

#include "mjcf_scene.hpp"

namespace saltus::test {
namespace {

Scene example(const std::string& file) { return Scene::load(source_file("examples/" + file)); }

}  // namespace

TEST_CASE("the linkage traces its curve") {
  CHECK(std::sqrt(simulate(example("linkage/scene.toml")).loss) > 0.05);
  CHECK(std::sqrt(simulate(example("linkage/solved.toml")).loss) < 0.01);
}

TEST_CASE("the quadruped stands, and jumps to its height") {
  const Scene scene = example("quadruped/solved.toml");
  const Array heights =
      simulate(scene, {.rows = 13, .paths = {"dog.trunk.position.z"}}).trajectory.values.at("dog.trunk.position.z");
  CHECK(heights[0] < 0.13);
  CHECK(std::abs(heights[5] - 0.27) < 0.005);
  CHECK(std::abs(heights[12] - 0.6) < 0.005);
  CHECK(std::abs(final_value(scene, "dog.trunk.velocity.z")[0]) < 0.05);
}

TEST_CASE("the quadruped's gait repeats, and keeps its pace for four cycles") {
  Scene scene = example("gait/scene.toml");
  const Scene solved = example("gait/solved.toml");
  for (const char* path : {"dog.control", "dog.position", "dog.velocity"}) scene.set(path, solved.get(path));
  const Result cycle = simulate(scene);
  CHECK(cycle.violation.at("stride") < 1e-3);
  CHECK(cycle.violation.at("periodic") < 0.05);  // Of joint speeds up to 10 rad/s.
  const Array position = final_value(scene.configure("world.duration", "1.6"), "dog.position");
  CHECK(position[0] == doctest::Approx(0.8).epsilon(0.01));
  CHECK(position[2] > 0.25);
}

}  // namespace saltus::test
