// Small scenes that ask for too much are refused, by a program that has too little memory to try them.
#include <fmt/format.h>

#include "support/support.hpp"

namespace saltus::test {
namespace {

/// The message for a scene with `count` copies of a table. `kilobytes` caps the program's data.
std::string refusal(const std::string& group, int count, const std::string& table, long kilobytes = 300'000) {
  std::string scene = "world = { duration = 1, steps = 100000000, gravity = [0, -1] }\n";
  for (int i = 0; i < count; ++i) scene += fmt::format("{}.n{} = {{ {} }}\n", group, i, table);
  const Scratch scratch;
  scratch.write("scene.toml", scene);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  kilobytes = 1L << 40;  // A sanitizer reserves terabytes.
#endif
  const Outcome outcome = run_command(
      {"sh", "-c", fmt::format(R"(ulimit -d {}; ulimit -t 60; exec "$0" run scene.toml --threads 1)", kilobytes),
       build_file("bin/saltus")},
      scratch.path());
  CHECK(outcome.status == 2);
  return outcome.err;
}

TEST_CASE("the limits of models hold for their sum") {
  const std::string cloth = "type = 'spring', stiffness = 1, grid = { count = [2000, 2000], size = 1 }";
  CHECK(contains(refusal("model", 40, cloth), "scene.toml:"));
  CHECK(contains(refusal("model", 40, cloth), "the models are together"));
  CHECK(contains(refusal("model", 40, "type = 'residual', of = 'n0', width = 4096, layers = 4"),
                 "the models are together"));
  if (!std::filesystem::exists(build_file("lib/saltus/model_fluid.so"))) return;
  CHECK(contains(refusal("model", 40, "type = 'fluid', resolution = [2048, 2048]"), "the models are together"));
}

TEST_CASE("a scene has a limited number of planes") {
  CHECK(contains(refusal("plane", 20'000, "normal = [0, 1]"), "at most 1000 planes"));
}

TEST_CASE("a scene's arrays have a limit in all") {
  const std::string ball = "shape = 'sphere', radius = 1, force = { value = [1, 0], pieces = 60000000 }";
  CHECK(contains(refusal("body", 40, ball), "the scene has over"));
}

}  // namespace
}  // namespace saltus::test
