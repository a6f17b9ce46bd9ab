// Two ranks on this machine.
#include "support/support.hpp"

using namespace saltus::test;

namespace {

Outcome on_two_ranks(const std::string& program, const std::vector<std::string>& arguments,
                     const std::filesystem::path& folder = ".") {
  // Containers often run as root, and on one core. Shared memory is the only transport needed.
  std::vector<std::string> words = {"env",
                                    "OMPI_ALLOW_RUN_AS_ROOT=1",
                                    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                    "OMPI_MCA_rmaps_base_oversubscribe=1",
                                    "OMPI_MCA_pml=ob1",
                                    "OMPI_MCA_btl=self,vader",
                                    "OMPI_MCA_plm=isolated",
                                    SALTUS_MPIEXEC,
                                    "-n",
                                    "2",
                                    build_file(program).string()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_command(words, folder);
}

bool once_in(const std::string& text, const std::string& part) {
  return contains(text, part) && text.find(part) == text.rfind(part);
}

std::string without_time(const std::string& json) { return json.substr(0, json.rfind("\"seconds\"")); }

}  // namespace

TEST_CASE("both ranks get every result, and the same error") {
  const std::string line = ",1,00,111,0000,1048576,agreed,task 1\n";
  const Outcome outcome = on_two_ranks("tests/bin/rank_probe", {"share"});
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.out == line + line);
}

TEST_CASE("a rank that fails ends the job with its message, even if the other is busy") {
  for (const char* what : {"fail", "fail_while_busy"}) {
    const Outcome outcome = on_two_ranks("tests/bin/rank_probe", {what});
    CHECK(outcome.status == 1);
    CHECK(once_in(outcome.err, "rank 1 failed: the disk is full"));
    CHECK(outcome.out.empty());
  }
}

TEST_CASE("bad input is reported once") {
  const Outcome outcome = on_two_ranks("bin/saltus", {"run", "absent.toml"});
  CHECK(outcome.status == 2);
  CHECK(once_in(outcome.err, "saltus: "));
}

TEST_CASE("two ranks print and write exactly what one does") {
  const Scratch scratch;
  scratch.write("scene.toml", R"(
    world = { gravity = [0, -9.8], duration = 0.6, steps = 30 }
    contact = { restitution = 0.8 }
    plane.ground = { normal = [0, 1] }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [1, -3] }
    loss.miss = { type = "target", of = "ball.position", value = [2, 0.5] }
    optimize = { variables = ["ball.velocity"], starts = 3 }
    collect = { "ball.velocity" = [-5, -2] })");
  scratch.write("guess.toml", R"(
    world = { gravity = [0, -9.8], duration = 0.6, steps = 30 }
    contact = { restitution = 0.6 }
    plane.ground = { normal = [0, 1] }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 1] }
    loss.track = { type = "tracking", of = "ball.position" })");
  const std::vector<std::vector<std::string>> jobs = {
      {"optimize", "scene.toml"},
      {"collect", "scene.toml", "--count", "3"},
      {"fit", "guess.toml", "collect1", "--wrt", "contact.restitution"}};
  for (std::vector<std::string> job : jobs) {
    const std::string name = job[0];
    INFO(name);
    job.insert(job.end(), {"--json", "--out", name + "1"});
    const Outcome one = run_saltus(job, scratch.path());
    REQUIRE_MESSAGE(one.status == 0, one.err);
    job.back() = name + "2";
    const Outcome two = on_two_ranks("bin/saltus", job, scratch.path());
    REQUIRE_MESSAGE(two.status == 0, two.err);
    if (name != "collect") CHECK(without_time(two.out) == without_time(one.out));
    for (const auto& file : std::filesystem::directory_iterator(scratch.path() / (name + "1"))) {
      if (file.path().extension() != ".csv" && file.path().extension() != ".toml") continue;
      CHECK(contents_of(scratch.path() / (name + "2") / file.path().filename()) == contents_of(file.path()));
    }
  }
}
