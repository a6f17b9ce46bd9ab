#include <cmath>
#include <saltus/learn.hpp>
#include <saltus/simulate.hpp>
#include <saltus/threads.hpp>

#include "support/support.hpp"

namespace saltus {
namespace {

using namespace test;

const std::string two_balls = R"(world = { gravity = [0, -10], duration = 1, steps = 40 }
body.a = { shape = "sphere", radius = 0.1, position = [0, 0] }
body.b = { shape = "sphere", radius = 0.1, position = [0, 100] }
body.post = { shape = "sphere", radius = 0.1, position = [50, 0], fixed = true }
[collect]
)";

Scene drawing(const std::string& table) { return Scene::parse(two_balls + table); }

TEST_CASE("collect draws within the range, and records the flight from there") {
  const Collection data = collect(drawing(R"("a.velocity" = [[1, -3], [2, -2]])"), {.count = 30});
  double lowest = 2, highest = 1;
  for (const Recording& recording : data.recordings) {
    const Array& velocity = recording.values.at("a.velocity");
    REQUIRE(recording.time.size() == 41);
    CHECK((velocity[0] >= 1 && velocity[0] <= 2 && velocity[1] >= -3 && velocity[1] <= -2));
    CHECK(recording.values.at("a.position")[81] == doctest::Approx(velocity[1] - 5));
    lowest = std::min(lowest, velocity[0]);
    highest = std::max(highest, velocity[0]);
  }
  CHECK(highest - lowest > 0.7);
}

TEST_CASE("a rollout depends on the seed and its number, not on the count or the threads") {
  const Scene scene = drawing("a.velocity = [-1, 1]\n'a.force' = [-1, 1]");
  set_thread_count(1);
  const Values third = collect(scene, {.count = 3, .seed = 4}).recordings[2].values;
  set_thread_count(4);
  CHECK(collect(scene, {.count = 9, .seed = 4}).recordings[2].values == third);
  set_thread_count(0);
  CHECK(collect(scene, {.count = 3, .seed = 5}).recordings[2].values != third);
}

TEST_CASE("a drawn signal is smooth and in range, and its recording replays") {
  const Scene scene = drawing("every = 2\n'a.force' = { range = [-4, 4], knots = 3 }\n'a.torque' = [0, 1]");
  const Recording recording = collect(scene).recordings[0];
  const Array& force = recording.values.at("a.force");
  REQUIRE(force.shape == Extents{21, 2});
  CHECK(force[0] != force[20]);
  for (std::size_t i = 2; i < force.size(); ++i) {
    CHECK(std::abs(force[i]) <= 4);
    CHECK(std::abs(force[i] - force[i - 2]) <= 8 * 1.571 / 10);  // The steepest that the easing can be.
  }
  const Array& position = recording.values.at("a.position");
  CHECK(relative_error(simulate(scene.following(recording)).final.at("a.position"), {position[40], position[41]}) <
        1e-12);
}

TEST_CASE("bodies can be moved together, and gathered as particles") {
  const Recording recording = collect(drawing(R"(gather = "sand"
    "*.position" = { range = [1, 2], offset = true, together = true })"))
                                  .recordings[0];
  REQUIRE(recording.values.size() == 2);
  const Array& position = recording.values.at("sand.position");
  REQUIRE(position.shape == Extents{41, 2, 2});
  CHECK(position[0] >= 1);
  CHECK(position[2] == position[0]);
  CHECK(position[3] == doctest::Approx(position[1] + 100));
}

TEST_CASE("a start that overlaps is drawn again, and one that always does is an error") {
  const Collection data = collect(drawing("'b.position' = [-0.25, 0.25]"), {.count = 20});
  CHECK(any_contains(data.warnings, "drawn again"));
  CHECK(contains(error_of([] { collect(drawing("'b.position' = [0, 0.01]")); }), "20 draws in a row"));
}

TEST_CASE("a wrong [collect] table is refused with its line") {
  const auto refusal = [](const std::string& table) { return error_of([&] { collect(drawing(table)); }); };
  CHECK(contains(refusal("'a.velocty' = [0, 1]"), "velocity"));
  CHECK(contains(refusal("'a.velocity' = [1, 0]"), ":6"));
  CHECK(contains(refusal("'a.velocity' = 1"), "[lower, upper]"));
  CHECK(contains(refusal("'a.velocity' = [[0, 0, 0], 1]"), "shape is [2]"));
  CHECK(contains(refusal("'a.mass' = [0, 1]"), "cannot be 0"));
  CHECK(contains(refusal("'world.energy' = [0, 1]"), "is a result"));
  CHECK(contains(refusal("evry = 2"), "every"));
  CHECK(contains(refusal("every = 3"), "must divide"));
  CHECK(contains(error_of([] { collect(drawing("").configure("world.steps", "1000000000")); }), "the limit is"));
}

TEST_CASE("the command writes recordings that read back exactly, drawn parameters too") {
  const Scratch folder;
  const auto file = folder.write("scene.toml", two_balls + "'a.force' = [-1, 1]\n'world.gravity' = [-1, 1]");
  REQUIRE(run_saltus({"collect", "scene.toml", "--count", "5", "--out", "data"}, folder.path()).status == 0);
  REQUIRE(run_saltus({"collect", "scene.toml", "--count", "3", "--seed", "2", "--out", "data"}, folder.path()).status ==
          0);
  const Scene scene = Scene::load(file);
  const std::vector<Recording> read = read_recordings(scene, {folder.path() / "data"});
  REQUIRE(read.size() == 3);
  CHECK(read[2].values == collect(scene, {.count = 3, .seed = 2}).recordings[2].values);
}

TEST_CASE("an offset keeps a periodic signal's shape, and a signal that rows cannot hold is told") {
  const auto pushed = [](const std::string& table) {
    return drawing(table).configure("a.force", "{ value = [[1, 0], [-1, 0]], period = 0.2 }");
  };
  const Collection data = collect(pushed(R"("a.force" = { range = [0, 0], offset = true })"));
  for (std::size_t row = 0; row < 40; ++row)
    CHECK(data.recordings[0].values.at("a.force")[2 * row] == (row / 4 % 2 == 0 ? 1 : -1));
  CHECK(collect(pushed("every = 4")).warnings.empty());
  CHECK(any_contains(collect(pushed("every = 8")).warnings, "a.force changes between two rows"));
  CHECK(contains(error_of([] { drawing(R"("a.force.x" = [0, 1])"); }), "drawn whole"));
}

TEST_CASE("a monitor follows a collection, and can end it") {
  long done = 0;
  const Monitor monitor{[&](const Progress& now) { done = now.done; }, [&] { return done >= 3; }};
  CHECK(error_of([&] { collect(drawing(""), {.count = 1000, .monitor = monitor}); }) == "interrupted");
  CHECK(done < 1000);
}

}  // namespace
}  // namespace saltus
