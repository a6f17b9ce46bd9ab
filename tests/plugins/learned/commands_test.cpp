// collect and train as a user types them.
#include <saltus/sdk/conformance.hpp>

#include "base/write_file.hpp"
#include "support/support.hpp"

namespace saltus {
namespace {

using namespace test;
using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

const Words collecting{"collect", "scene.toml", "--count", "20", "--set", "ball.mass=2", "--out"};
const Words training{"train", "scene.toml", "data", "--iterations", "3000", "--batch",
                     "160",   "--checks",   "30",   "--json",       "--out"};

struct Workshop : Scratch {
  Workshop() {
    write("scene.toml", R"(world = { duration = 0.2, steps = 10 }
      body.ball = { shape = "sphere", radius = 0.1, position = [0, 0], force = [1, 0] }
      model.gap = { type = "residual", of = "ball", width = 8 }
      loss.miss = { type = "target", of = "ball.position", value = [1, 1] }
      collect = { "ball.force" = [-3, 3] }
      optimize = { variables = ["ball.force"] })");
    REQUIRE(run_saltus(collecting + Words{"data"}, path()).status == 0);
    REQUIRE(run_saltus(training + Words{"first"}, path()).status == 0);
  }
  std::string weights_in(const char* folder) const { return contents_of(path() / folder / "weights.safetensors"); }
};

const Workshop& workshop() {
  static const Workshop made;
  return made;
}

TEST_CASE("train leaves a scene that runs with its weights, and no checkpoint") {
  const auto folder = workshop().path() / "first";
  CHECK(contains(contents_of(folder / "scene.toml"), "\"weights.safetensors\""));
  CHECK(run_saltus({"run", "scene.toml"}, folder).status == 0);
  CHECK(!std::filesystem::exists(folder / "training.checkpoint"));
  CHECK(check_plugin("model", "residual", {.scene = folder / "scene.toml"}).passed());
}

TEST_CASE("train resumes after a kill, to the same weights") {
  const std::string kill_at_checkpoint =
      R"("$@" & until [ -e killed/training.checkpoint ] || ! kill -0 $!; do sleep 0.002; done; kill -KILL $!; wait)";
  run_command(Words{"sh", "-c", kill_at_checkpoint, "sh", build_file("bin/saltus")} + training + Words{"killed"},
              workshop().path());
  const bool cut_short = std::filesystem::exists(workshop().path() / "killed/training.checkpoint");
  const Outcome resumed = run_saltus(training + Words{"killed"}, workshop().path());
  REQUIRE(resumed.status == 0);
  CHECK(contains(resumed.out, "\"resumed_from\":0") != cut_short);
  CHECK(workshop().weights_in("killed") == workshop().weights_in("first"));
}

TEST_CASE("an interrupted train leaves finished weights alone, and another run leaves its checkpoint alone") {
  const Words job{"train", "scene.toml", "data", "--out", "twice", "--iterations"};
  REQUIRE(run_saltus(job + Words{"20"}, workshop().path()).status == 0);
  const std::string finished = workshop().weights_in("twice");
  const std::string stop_at_checkpoint =
      R"("$@" & until [ -e twice/training.checkpoint ] || ! kill -0 $!; do sleep 0.002; done; kill -TERM $!; wait $!)";
  const Words endless{"1000000000", "--checks", "10000000", "--patience", "10000000"};
  const Outcome stopped = run_command(
      Words{"sh", "-c", stop_at_checkpoint, "sh", build_file("bin/saltus")} + job + endless, workshop().path());
  CHECK(stopped.status == 1);
  CHECK(workshop().weights_in("twice") == finished);
  CHECK(run_saltus({"run", "twice/unfinished-1/scene.toml"}, workshop().path()).status == 0);

  const std::string checkpoint = contents_of(workshop().path() / "twice/training.checkpoint");
  REQUIRE(run_saltus(job + Words{"30"}, workshop().path()).status == 0);
  CHECK(!checkpoint.empty());
  CHECK(contents_of(workshop().path() / "twice/training.checkpoint") == checkpoint);
}

TEST_CASE("a pickled data set is refused as it is, and trains once converted") {
  const Scratch folder;
  folder.write("scene.toml", R"(world = { gravity = [0, -9.8], duration = 0.1, steps = 10 }
    model.sand = { type = "gns", width = 8, blocks = 1 })");
  const auto train_on = [&](const std::string& data) {
    return run_saltus({"train", "scene.toml", data, "--iterations", "5", "--out", "out"}, folder.path());
  };
  const auto convert = [&](const char* name) {
    return run_command({"python3", source_file("examples/granular/convert_gns.py"),
                        source_file("tests/plugins/learned/data") / name, name},
                       folder.path());
  };
  const Outcome refused = train_on(source_file("tests/plugins/learned/data/pickled"));
  CHECK(refused.status == 2);
  CHECK(contains(refused.err, "convert_gns.py"));

  CHECK(contains(convert("pickled").out, "6 trajectories"));
  REQUIRE(train_on("pickled/train").status == 0);
  const std::string weights = contents_of(folder.path() / "out/weights.safetensors");
  CHECK(contains(weights, R"("radius":"0.125")"));
  CHECK(contains(weights, R"("bounds")"));

  write_file(folder.path() / "pickled/train/metadata.json", R"({"dim": 3, "dt": 0.01})");
  CHECK(contains(train_on("pickled/train").err, "dim is 3"));

  write_file(folder.path() / "pickled/train/metadata.json", R"({"material_feature_len": 1, "dt": null})");
  const Outcome bare = train_on("pickled/train");
  CHECK(bare.status == 0);
  CHECK(contains(bare.err, "no 00000.material.npy"));

  REQUIRE(convert("material").status == 0);
  REQUIRE(train_on("material/train").status == 0);
  CHECK(Scene::load(folder.path() / "out/scene.toml").get("sand.material") == Array(0.5));
  std::filesystem::remove(folder.path() / "material/train/00003.material.npy");
  CHECK(contains(train_on("material/train").err, "as in the weights or the other data"));

  const Outcome foreign = convert("foreign");
  CHECK(foreign.status == 2);
  CHECK(contains(foreign.err, "datetime.date"));
  CHECK(!std::filesystem::exists(folder.path() / "foreign/train"));
}

}  // namespace
}  // namespace saltus
