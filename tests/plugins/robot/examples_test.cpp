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

}  // namespace saltus::test
