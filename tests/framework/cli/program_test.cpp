// The program as scripts and people use it: arguments, JSON, exit status and the output folder.
#include <nlohmann/json.hpp>
#include <saltus/simulate.hpp>
#include <saltus/version.hpp>
#include <set>

#include "formats/npy.hpp"
#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;
using nlohmann::json;
namespace fs = std::filesystem;

namespace {

const std::string bounce = source_file("tests/framework/cli/bounce.toml").string();

json json_of(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  const Outcome outcome = run_saltus(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return json::parse(outcome.out);
}

std::map<std::string, std::string> files_in(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    files[entry.path().lexically_relative(folder).string()] = entry.is_regular_file() ? contents_of(entry.path()) : "";
  }
  return files;
}

}  // namespace

TEST_CASE("run gives the loss, the final state and the impacts as one JSON object") {
  const json result = json_of({"run", bounce});
  CHECK(result["loss"].get<double>() == Approx(1.78));
  CHECK(result["final"]["ball.position"][0].get<double>() == Approx(2.5));
  REQUIRE(result["impacts"].size() == 1);
  CHECK(result["impacts"][0]["time"].get<double>() == Approx(0.18));
  CHECK(result["impacts"][0]["impulse"].get<double>() == Approx(2 * 5 * 1.8));
  CHECK(result["impacts"][0]["between"].get<std::set<std::string>>() == std::set<std::string>{"ball", "ground"});
  CHECK(result["warnings"] == json::array());
  CHECK(result["seconds"].get<double>() > 0);
  CHECK_FALSE(result.contains("gradient"));
}

TEST_CASE("each rollout's JSON counts its approximate steps, and the table is silent about none") {
  for (const char* command : {"run", "grad", "optimize"}) CHECK(json_of({command, bounce})["approximate_steps"] == 0);
  CHECK(json_of({"compare", bounce})["models"]["toi"]["approximate_steps"] == 0);
  CHECK_FALSE(contains(run_saltus({"run", bounce}).out, "approximate"));
}

TEST_CASE("numbers round-trip, and later --set options win") {
  const json result = json_of({"run", "--set", "ball.velocity=[1, 1]", bounce, "--set", "ball.velocity=[0.1, -3.3]"});
  const Result expected = simulate(Scene::load(bounce, {.overrides = {"ball.velocity=[0.1, -3.3]"}}));
  CHECK(result["final"]["ball.position"].get<std::vector<double>>() == expected.final.at("ball.position").data);
}

TEST_CASE("grad gives each path in its value's shape, in every mode") {
  for (const char* mode : {"auto", "reverse", "forward", "finite"}) {
    const json gradient = json_of({"grad", bounce, "--wrt", "ball.position, contact.restitution", "--mode", mode,
                                   "--memory", "64MB", "--repeat", "2"})["gradient"];
    CHECK(gradient["ball.position"][1].get<double>() == Approx(-0.8));
    CHECK(gradient["contact.restitution"].get<double>() == Approx(5 * 0.42));
  }
  const json by_default = json_of({"grad", bounce})["gradient"];
  CHECK(by_default.size() == 1);
  CHECK(by_default.contains("ball.position"));
}

TEST_CASE("a warning goes to standard error and into the JSON") {
  const Outcome outcome = run_saltus({"grad", bounce, "--set", "contact.type=impulse", "--json"});
  const json warnings = json::parse(outcome.out)["warnings"];
  REQUIRE(!warnings.empty());
  CHECK(contains(outcome.err, warnings[0].get<std::string>()));
}

TEST_CASE("a person gets a table, unless --quiet") {
  const Outcome outcome = run_saltus({"grad", bounce});
  CHECK(contains(outcome.out, "loss  1.78"));
  CHECK(contains(outcome.out, "[0, -0.8]"));
  CHECK(outcome.err.empty());
  CHECK(run_saltus({"grad", bounce, "--quiet"}).out.empty());
}

TEST_CASE("plugins lists each with its file and settings") {
  const json plugins = json_of({"plugins"})["plugins"];
  const auto toi = std::find_if(plugins.begin(), plugins.end(), [](const json& one) { return one["name"] == "toi"; });
  REQUIRE(toi != plugins.end());
  CHECK((*toi)["kind"] == "contact");
  CHECK(fs::exists((*toi)["file"].get<std::string>()));
  CHECK(contains((*toi)["settings"].dump(), "\"law\""));
}

TEST_CASE("version and help") {
  CHECK(run_saltus({"--version"}).out == "saltus " + version() + "\n");
  CHECK(contains(run_saltus({"--help"}).out, "grad"));
  CHECK(contains(run_saltus({"grad", "--help"}).out, "--repeat"));
}

TEST_CASE("bad usage gives status 2, and a message that says what to do") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes = {
      {{}, "COMMAND"},
      {{"gard", bounce}, "'grad'"},
      {{"--json", "run", bounce}, "comes first"},
      {{"run"}, "SCENE"},
      {{"run", "absent.toml"}, "absent.toml"},
      {{"run", bounce, "extra"}, "'extra'"},
      {{"run", bounce, "--thread", "2"}, "--threads"},
      {{"run", bounce, "--threads", "-1"}, "at least 0"},
      {{"run", bounce, "--threads", "1.5"}, "whole number"},
      {{"run", bounce, "--set"}, "--set"},
      {{"run", bounce, "--out", bounce}, "another folder"},
      {{"grad", bounce, "--mode", "revers"}, "'reverse'"},
      {{"grad", bounce, "--memory", "300"}, "300MB"},
      {{"grad", bounce, "--repeat", "0"}, "at least 1"},
      {{"grad", bounce, "--wrt", ","}, "--wrt"},
      {{"grad", bounce, "--wrt", "ball.velocty"}, "velocity"},
  };
  for (const auto& [arguments, advice] : mistakes) {
    const Outcome outcome = run_saltus(arguments);
    INFO(outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, advice));
    CHECK(outcome.out.empty());
  }
}

TEST_CASE("--out holds the trajectory, the gradient and the pictures, and may be used again") {
  const Scratch scratch;
  const fs::path out = scratch.path() / "new" / "résultat";
  json_of({"run", bounce, "--out", out.string()});
  const json result = json_of({"grad", bounce, "--out", out.string()});
  CHECK(read_npy(out / "gradient.ball.position.npy").data ==
        result["gradient"]["ball.position"].get<std::vector<double>>());
  const std::string trajectory = contents_of(out / "trajectory.csv");
  CHECK(trajectory.starts_with("time,"));
  CHECK(std::count(trajectory.begin(), trajectory.end(), '\n') == 1 + 71);
  CHECK(contents_of(out / "paths.svg").starts_with("<svg"));
  CHECK(contains(contents_of(out / "report.html"), "Gradient"));
}

TEST_CASE("--out leaves a stranger's files alone") {
  const Scratch scratch;
  scratch.write("trajectory.csv", "my measurements");
  const auto before = files_in(scratch.path());
  const Outcome outcome = run_saltus({"run", bounce, "--out", scratch.path().string()});
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, "trajectory.csv"));
  CHECK(files_in(scratch.path()) == before);
}

TEST_CASE("a plugin's name without its kind is told what is missing") {
  const Outcome outcome = run_saltus({"check", "mat"});
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, "KIND is missing"));
  CHECK(contains(outcome.err, "saltus check contact mat"));
  CHECK(contains(run_saltus({"check", "contact"}).err, "NAME is required"));
}

TEST_CASE("a write that fails half way leaves the earlier results whole") {
  const Scratch scratch;
  const std::string out = scratch.path().string();
  json_of({"run", bounce, "--out", out});
  const auto before = files_in(out);
  // The limit, in blocks of 512 bytes, lets the small files through and stops the page.
  const Outcome outcome =
      run_command({"sh", "-c", R"(ulimit -f 40; exec "$@")", "sh", build_file("bin/saltus").string(), "run", bounce,
                   "--set", "ball.mass=3", "--out", out});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "report.html"));
  CHECK(files_in(out) == before);
}

TEST_CASE("a result is printed even if its folder cannot be written") {
  const Scratch folder;
  const Outcome outcome =
      run_command({"sh", "-c", R"(ulimit -f 1; exec "$0" optimize "$1" --json --out out --wrt ball.mass)",
                   build_file("bin/saltus").string(), bounce},
                  folder.path());
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "\"loss\""));
}

TEST_CASE("a start that cannot be drawn does not cost the solution") {
  const Scratch folder;
  const Outcome outcome = run_saltus({"optimize", bounce, "--out", "out", "--set", "ball.position=[0, -1]", "--set",
                                      "optimize.bounds={'ball.position.y'=[0.5, 2]}"},
                                     folder.path());
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(fs::exists(folder.path() / "out/scene.toml"));
}

TEST_CASE("--out spares an input that is named with backslashes, and a folder of recordings") {
  const Scratch folder;
  REQUIRE(run_saltus({"grad", bounce, "--out", "out"}, folder.path()).status == 0);
  const std::string input = R"(ball.velocity='out\gradient.ball.position.npy')";
  CHECK(run_saltus({"grad", bounce, "--out", "out", "--set", input}, folder.path()).status == 2);
  CHECK(contains(run_saltus({"eval", bounce, "out", "--out", "out"}, folder.path()).err, "holds the recordings"));
}

TEST_CASE("compare fails if no model has a result, and audit takes a setting that is not in use") {
  CHECK(run_saltus({"compare", bounce, "--set", "ball.velocity=[1e200, 0]"}).status == 1);
  CHECK(json_of({"audit", bounce, "--wrt", "contact.compliant.stiffness"})["gradient"]["contact.compliant.stiffness"] ==
        0);
}
