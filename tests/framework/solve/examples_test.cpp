// The rigid-body examples, and the commands that run them.
#include <cmath>
#include <saltus/fit.hpp>

#include "arrow/landing.hpp"
#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

Scene example(const std::string& file) { return Scene::load(source_file("examples/" + file)); }

}  // namespace

TEST_CASE("the arrow falls flat as first launched, and stands with the kept launch") {
  CHECK_FALSE(judge_landing(example("arrow/arrow.toml")).tip_only);
  CHECK(judge_landing(example("arrow/solution.toml")).stands());
  CHECK(judge_landing(example("arrow/solution.toml").configure("world.steps", "6800")).stands());
}

TEST_CASE("the kept throw reaches its target off the floor and the wall") {
  const Result result = simulate(example("rough_throw/solution.toml"));
  CHECK(result.loss < 1e-12);
  CHECK(result.impacts.size() == 2);
  CHECK(optimize(example("rough_throw/rough_throw.toml")).result.loss < 1e-12);
}

TEST_CASE("the kept break puts its ball at the pocket") {
  CHECK(simulate(example("billiards/billiards.toml")).loss > 0.01);
  CHECK(simulate(example("billiards/solution.toml")).loss < 1e-8);
}

TEST_CASE("the noisy recording weighs the ball within its standard error") {
  const Scene scene = example("weighing/weighing.toml");
  const Fit fitted = fit(scene, read_recordings(scene, {source_file("examples/weighing/recording.csv")}));
  const double mass = fitted.variables.at("unknown.mass")[0], error = fitted.standard_error.at("unknown.mass")[0];
  CHECK(std::abs(mass - 2.7) < 3 * error);
  CHECK(error < 0.05);
  CHECK(example("weighing/solution.toml").get("unknown.mass")[0] == doctest::Approx(mass).epsilon(1e-5));
}

TEST_CASE("optimize, fit and eval write scenes that the next command reads") {
  const Scratch folder;
  const std::string weighing = source_file("examples/weighing").string(), recording = weighing + "/recording.csv";
  const auto run = [&](const std::vector<std::string>& words) {
    const Outcome outcome = run_saltus(words, folder.path());
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  };
  const std::string rough_throw = source_file("examples/rough_throw/rough_throw.toml").string();
  CHECK(contains(run({"optimize", rough_throw, "--out", "thrown", "--json"}), "\"converged\":true"));
  CHECK(simulate(Scene::load(folder.path() / "thrown/scene.toml")).loss < 1e-12);

  const std::string table =
      run({"fit", weighing + "/weighing.toml", recording, "--wrt", "unknown.mass,probe.mass", "--out", "weighed"});
  CHECK(contains(table, "not determined"));
  CHECK(contains(run({"eval", "weighed/scene.toml", recording, "--json"}), "\"unknown.position\""));
}
