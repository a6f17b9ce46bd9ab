// Replays the solution that each example keeps, and holds it to the goal in its README.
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

}  // namespace saltus::test
