// What a signal may not cost.
#include <algorithm>
#include <set>

#include "support/support.hpp"

using namespace saltus::test;
namespace fs = std::filesystem;

namespace {

using Words = std::vector<std::string>;

const char* const ball = R"(
  world = { gravity = [0, -9.8], duration = 0.6, steps = 30 }
  contact.restitution = 0.8
  plane.ground.normal = [0, 1]
  body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [1, -3] }
  loss.miss = { type = "target", of = "ball.position", value = [2, 0.5] }
  loss.path = { type = "tracking", of = "ball.position" }
  optimize.variables = ["contact.restitution"]
  collect."ball.velocity" = [-5, -2])";

/// Runs saltus, and signals it once a condition of the shell holds, in which $! is its process.
Outcome signalled(const std::string& signal, const std::string& condition, const Words& job, const Scratch& folder) {
  const std::string script =
      "\"$@\" & until " + condition + " || ! kill -0 $!; do :; done; kill -" + signal + " $!; wait $!";
  Words words{"env", "--default-signal=HUP", "sh", "-c", script, "sh", build_file("bin/saltus").string()};
  words.insert(words.end(), job.begin(), job.end());
  return run_command(words, folder.path());
}

/// The lowest bit of the mask is SIGHUP, the last that the program starts to catch.
const std::string searching = "grep -q '^SigCgt:.*[13579bdf]$' /proc/$!/status";

Words endless(Words job) {
  job.insert(job.end(), {"--set", "optimize.starts=100000", "--set", "world.steps=3000"});
  return job;
}

/// How many different numbers of lines the rollouts have.
std::size_t kinds_of_rollouts(const fs::path& folder) {
  std::set<long> lengths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".csv") lengths.insert(std::ranges::count(contents_of(entry.path()), '\n'));
  }
  return lengths.size();
}

}  // namespace

TEST_CASE("an interrupted search is saved beside a finished result, whatever the signal") {
  const Scratch folder;
  folder.write("ball.toml", ball);
  REQUIRE(run_saltus({"collect", "ball.toml", "--count", "1", "--out", "data"}, folder.path()).status == 0);
  for (const Words& job :
       {Words{"optimize", "ball.toml", "--out", "optimize"}, Words{"fit", "ball.toml", "data", "--out", "fit"}}) {
    const fs::path out = folder.path() / job[0];
    REQUIRE(run_saltus(job, folder.path()).status == 0);
    const std::string finished = contents_of(out / "scene.toml");
    int count = 0;
    for (const std::string signal : {"INT", "TERM", "HUP"}) {
      INFO(job[0], " ", signal);
      const std::string beside = "unfinished-" + std::to_string(++count);
      const Outcome outcome = signalled(signal, searching, endless(job), folder);
      CHECK(outcome.status == 1);
      CHECK(contains(outcome.err, beside));
      CHECK(contents_of(out / "scene.toml") == finished);
      CHECK(run_saltus({"run", "scene.toml"}, out / beside).status == 0);
    }
  }
}

TEST_CASE("a hang-up saves the best point into a folder that has no result") {
  const Scratch folder;
  folder.write("ball.toml", ball);
  CHECK(signalled("HUP", searching, endless({"optimize", "ball.toml", "--out", "out"}), folder).status == 1);
  CHECK(run_saltus({"run", "out/scene.toml"}, folder.path()).status == 0);
}

TEST_CASE("a signal during collect's renames leaves the rollouts of one run, or a folder that is refused") {
  const Scratch folder;
  folder.write("ball.toml", ball);
  const auto collect = [](int steps) {
    return Words{"collect", "ball.toml", "--count", "200",
                 "--out",   "data",      "--set",   "world.steps=" + std::to_string(steps)};
  };
  const std::string renaming = "[ -e data/rollout_INCOMPLETE ]";
  REQUIRE(run_saltus(collect(2), folder.path()).status == 0);
  signalled("TERM", renaming, collect(3), folder);
  CHECK(kinds_of_rollouts(folder.path() / "data") == 1);

  signalled("KILL", renaming, collect(4), folder);
  const Words eval{"eval", "ball.toml", "data"};
  const bool refused = contains(run_saltus(eval, folder.path()).err, "of two runs");
  CHECK((refused || kinds_of_rollouts(folder.path() / "data") == 1));

  folder.write("data/rollout_INCOMPLETE", "");
  CHECK(run_saltus(eval, folder.path()).status == 2);
  REQUIRE(run_saltus(collect(2), folder.path()).status == 0);
  CHECK(run_saltus(eval, folder.path()).status == 0);
}

TEST_CASE("names too long for a file cost no result") {
  const Scratch folder;
  std::string scene = "world = { duration = 1, steps = 20 }\n", variables;
  for (const std::string& name : {std::string(250, 'a') + "1", std::string(250, 'a') + "2"}) {
    scene += "body." + name + " = { shape = 'sphere', radius = 0.1, position = [0, " + name.back() +
             "], force = { value = [1, 0], pieces = 20 } }\n";
    scene += std::string("loss.miss") + name.back() + " = { type = 'target', of = '" + name +
             ".velocity', value = [2, 0] }\n";
    variables += (variables.empty() ? "" : ",") + name + ".force";
  }
  folder.write("long.toml", scene);
  for (const std::string command : {"optimize", "grad"}) {
    const Outcome outcome = run_saltus({command, "long.toml", "--wrt", variables, "--out", command}, folder.path());
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
  }
  CHECK(run_saltus({"run", "optimize/scene.toml"}, folder.path()).status == 0);
  CHECK(std::ranges::count_if(fs::directory_iterator(folder.path() / "grad"),
                              [](const auto& entry) { return entry.path().extension() == ".npy"; }) == 2);
}
