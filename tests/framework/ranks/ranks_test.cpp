// Two ranks on this machine.
#include "support/support.hpp"

using namespace saltus::test;

namespace {

Outcome on_two_ranks(const std::string& program, const std::vector<std::string>& arguments,
                     const std::filesystem::path& folder = ".", const std::vector<std::string>& wrapper = {}) {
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
                                    "2"};
  words.insert(words.end(), wrapper.begin(), wrapper.end());
  words.push_back(build_file(program).string());
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_command(words, folder);
}

bool once_in(const std::string& text, const std::string& part) {
  return contains(text, part) && text.find(part) == text.rfind(part);
}

std::string without_time(const std::string& json) { return json.substr(0, json.rfind("\"seconds\"")); }

/// The results go into COMMAND1 and COMMAND2.
void check_same_on_two_ranks(std::vector<std::string> job, const Scratch& scratch) {
  const std::string name = job[0];
  INFO(name);
  job.insert(job.end(), {"--json", "--out", name + "1"});
  const Outcome one = run_saltus(job, scratch.path());
  REQUIRE_MESSAGE(one.status == 0, one.err);
  job.back() = name + "2";
  const Outcome two = on_two_ranks("bin/saltus", job, scratch.path());
  REQUIRE_MESSAGE(two.status == 0, two.err);
  CHECK(without_time(two.out) == without_time(one.out));
  for (const auto& file : std::filesystem::directory_iterator(scratch.path() / (name + "1"))) {
    INFO(file.path());
    CHECK((contents_of(scratch.path() / (name + "2") / file.path().filename()) == contents_of(file.path())));
  }
}

}  // namespace

TEST_CASE("both ranks get every result, and the same error") {
  const std::string line = ",1,00,111,0000,1048576,agreed,task 1\n";
  const Outcome outcome = on_two_ranks("tests/bin/rank_probe", {"share"});
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.out == line + line);
}

TEST_CASE("ranks that only PMIx announces, as under srun, share the work") {
  const Outcome outcome = on_two_ranks("tests/bin/rank_probe", {"share"}, ".", {"env", "-u", "OMPI_COMM_WORLD_SIZE"});
  CHECK_MESSAGE(outcome.out.starts_with(",1,00,111,0000,"), outcome.err);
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
  check_same_on_two_ranks({"optimize", "scene.toml"}, scratch);
  check_same_on_two_ranks({"collect", "scene.toml", "--count", "3"}, scratch);
  check_same_on_two_ranks({"fit", "guess.toml", "collect1", "--wrt", "contact.restitution"}, scratch);
}

TEST_CASE("two ranks share samples, draws and segments") {
  const Scratch scratch;
  scratch.write("scene.toml", R"(
    world = { duration = 1, steps = 64 }
    body.puck = { shape = "sphere", radius = 0.1, position = [0, 0], force = { value = [0, 0], pieces = 8 } }
    loss.work = { type = "effort", of = "puck.force" }
    constraint.far = { type = "limit", of = "puck.position.x", lower = 1 }
    randomize = { count = 3, "puck.mass" = [1, 2] }
    optimize = { variables = ["puck.force"], segments = 4, samples = 16 })");
  check_same_on_two_ranks({"optimize", "scene.toml"}, scratch);
}

TEST_CASE("two ranks train the same weights as one" *
          doctest::skip(!std::filesystem::exists(build_file("lib/saltus/model_residual.so")))) {
  const Scratch scratch;
  scratch.write("wheel.urdf", R"(<robot name="wheel"><link name="base"/>
    <link name="rim"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <joint name="axle" type="continuous"><parent link="base"/><child link="rim"/><axis xyz="0 0 1"/></joint></robot>)");
  scratch.write("scene.toml", R"(
    world = { duration = 1, steps = 100 }
    model.wheel = { type = "arm", urdf = "wheel.urdf" }
    model.gap = { type = "residual", of = "wheel" }
    collect = { "wheel.velocity" = [-2, 2] })");
  REQUIRE(
      run_saltus({"collect", "scene.toml", "--set", "wheel.damping=1", "--count", "6", "--out", "data"}, scratch.path())
          .status == 0);
  check_same_on_two_ranks({"train", "scene.toml", "data", "--iterations", "20", "--checks", "2"}, scratch);
}
