// The built-in plugins and the templates pass the kit, and the two commands refuse what they cannot do.
#include <algorithm>
#include <saltus/sdk/conformance.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

void expect_to_conform(const std::string& kind, const std::string& name, const ConformanceOptions& options = {}) {
  const Conformance found = check_plugin(kind, name, options);
  CHECK(found.checks.size() >= 3);
  for (const ConformanceCheck& check : found.checks) {
    CHECK_MESSAGE(check.passed, name, ", ", check.setting, ", ", check.name, ": ", check.finding);
  }
}

TEST_CASE("the built-in contact models conform") {
  for (const char* name : {"toi", "lcp", "convex", "impulse", "pbd", "compliant"}) expect_to_conform("contact", name);
}

TEST_CASE("the built-in laws conform") {
  for (const char* name : {"hertz", "stribeck", "lugre", "anisotropic", "barrier", "mujoco"})
    expect_to_conform("contact", name);
}

TEST_CASE("the built-in integrators conform") {
  for (const char* name : {"euler", "symplectic_euler", "verlet", "rk4", "implicit_euler"})
    expect_to_conform("integrator", name);
}

TEST_CASE("the built-in models and losses conform") {
  const auto scene = [](const std::string& name) { return source_file("tests/sdk/conformance/" + name + ".toml"); };
  for (const char* name : {"rigid", "spring"}) expect_to_conform("model", name, {.scene = scene("tether")});
  for (const char* name : {"arm", "pd"}) expect_to_conform("model", name, {.scene = scene("servo")});
  for (const char* name : {"target", "linear", "limit", "effort", "tracking", "peak"}) {
    expect_to_conform("loss", name, {.scene = scene("losses")});
  }
}

TEST_CASE("the templates conform, and are short") {
  for (const std::string kind : {"contact", "integrator", "loss", "model"}) {
    expect_to_conform(kind, "my_plugin",
                      {{.plugin_paths = {build_file("tests/sdk/conformance")}},
                       source_file("sdk/templates/" + kind + "/scene.toml")});
    const Scratch folder;
    REQUIRE(run_saltus({"new", kind, "soft_floor"}, folder.path()).status == 0);
    const std::string source = contents_of(folder.path() / "soft_floor/soft_floor.cpp");
    CHECK(std::ranges::count(source, '\n') < 60);
    CHECK(contains(source, "\"soft_floor\""));
    CHECK_FALSE(contains(source + contents_of(folder.path() / "soft_floor/CMakeLists.txt"), "my_"));
  }
}

TEST_CASE("new writes a force law that conforms") {
  const Scratch folder;
  REQUIRE(run_saltus({"new", "contact", "my_plugin", "--force-law"}, folder.path()).status == 0);
  CHECK(contains(contents_of(folder.path() / "my_plugin/my_plugin.cpp"), "ForceContact"));
  expect_to_conform(
      "contact", "my_plugin",
      {{.plugin_paths = {build_file("tests/sdk/conformance/force_law")}}, folder.path() / "my_plugin/scene.toml"});
  CHECK(run_saltus({"new", "loss", "other", "--force-law"}, folder.path()).status == 2);
}

TEST_CASE("new refuses a bad kind, a bad name and a folder in use") {
  const Scratch folder;
  const auto refusal = [&](const char* kind, const char* name) {
    return run_saltus({"new", kind, name}, folder.path()).err;
  };
  CHECK(contains(refusal("solver", "a"), "contact, integrator, loss or model"));
  for (const char* name : {"", "../up", "Two Words", "1st"}) CHECK(contains(refusal("contact", name), "lower-case"));
  CHECK(contains(refusal("contact", "lcp"), "already"));
  CHECK(contains(refusal("contact", "friction"), "another name"));
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK(refusal("contact", "mine").empty());
  CHECK(contains(refusal("loss", "mine"), "already exists"));
}

TEST_CASE("check says what it lacks") {
  CHECK(contains(error_of([] { check_plugin("contact", "absent"); }), "--plugin-path"));
  CHECK(contains(error_of([] { check_plugin("model", "spring"); }), "--scene"));
  const ConformanceOptions other{.scene = source_file("tests/sdk/conformance/losses.toml")};
  CHECK(contains(error_of([&] { check_plugin("model", "spring", other); }), "does not use"));
}

}  // namespace
}  // namespace saltus::test
