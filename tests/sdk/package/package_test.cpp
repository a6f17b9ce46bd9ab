// saltus from outside the checkout: installed and moved, packed, and fetched.
#include "support/support.hpp"

namespace saltus::test {
namespace {

namespace fs = std::filesystem;

std::string succeed(const std::vector<std::string>& words, const fs::path& folder) {
  const Outcome outcome = run_command(words, folder);
  REQUIRE_MESSAGE(outcome.status == 0, words[0], " ", words.back(), ": ", outcome.out, outcome.err);
  return outcome.out;
}

void build_and_run_consumer(const fs::path& folder, std::vector<std::string> settings) {
  fs::copy(source_file("tests/sdk/package/consumer"), folder / "consumer");
  settings.insert(settings.begin(), {CMAKE_PROGRAM, "-S", "consumer", "-B", "build"});
  succeed(settings, folder);
  succeed({CMAKE_PROGRAM, "--build", "build", "--target", "throw", "--parallel", "2"}, folder);
  CHECK(contains(succeed({folder / "build/throw"}, folder), "loss"));
}

TEST_CASE("a new contact plugin builds against a moved install, and is right on a ball, a box and an arm") {
  const Scratch scratch;
  const fs::path& folder = scratch.path();
  succeed({CMAKE_PROGRAM, "--install", build_file(""), "--prefix", folder / "first"}, folder);
  const fs::path prefix = folder / "moved here";
  fs::rename(folder / "first", prefix);
  const std::string saltus = prefix / "bin/saltus";
  CHECK(contains(succeed({saltus, "plugins", "--json"}, folder), "moved here/lib/saltus/contact_toi.so"));

  succeed({saltus, "new", "contact", "dent"}, folder);
  const fs::path project = folder / "dent";
  succeed({CMAKE_PROGRAM, "-B", "build", "-DCMAKE_PREFIX_PATH=" + prefix.string()}, project);
  succeed({CMAKE_PROGRAM, "--build", "build"}, project);
  succeed({CTEST_PROGRAM, "--test-dir", "build", "--no-tests=error", "--output-on-failure"}, project);

  const std::pair<fs::path, const char*> uses[] = {{project / "scene.toml", "ball.position"},
                                                   {source_file("tests/sdk/conformance/tether.toml"), "box.position"},
                                                   {source_file("tests/sdk/conformance/servo.toml"), "rod.velocity"}};
  for (const auto& [scene, path] : uses) {
    // The status of audit is 0 only if every verdict is right.
    const std::string wrt = std::string(path) + ",contact.dent.yield_speed";
    CHECK(contains(
        succeed({saltus, "audit", "--plugin-path", "build", "--set", "contact.toi.law=dent", "--wrt", wrt, scene},
                project),
        "right"));
    succeed({saltus, "run", "--plugin-path", "build", "--set", "contact.type=dent", scene}, project);
  }
}

TEST_CASE("a program builds against the unpacked archive, and aims the throw") {
  const Scratch scratch;
  const fs::path& folder = scratch.path();
  succeed({CPACK_PROGRAM, "--config", build_file("CPackConfig.cmake"), "-D", "CPACK_PACKAGE_FILE_NAME=saltus", "-B",
           folder},
          folder);
  succeed({CMAKE_PROGRAM, "-E", "tar", "xf", "saltus.tar.gz"}, folder);
  build_and_run_consumer(folder, {"-DCMAKE_PREFIX_PATH=" + (folder / "saltus").string()});
}

TEST_CASE("a project fetches saltus by a git URL, and aims the throw" * doctest::skip()) {
  const Scratch scratch;
  const std::string commit = succeed({"git", "rev-parse", "HEAD"}, source_file(""));
  build_and_run_consumer(scratch.path(), {"-DSALTUS_URL=file://" + source_file("").string(),
                                          "-DSALTUS_COMMIT=" + commit.substr(0, commit.find('\n'))});
}

}  // namespace
}  // namespace saltus::test
