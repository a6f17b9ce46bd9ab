#include <algorithm>
#include <cstdlib>
#include <saltus/plugins.hpp>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

namespace saltus::test {
namespace {

namespace fs = std::filesystem;

std::string error_with(const std::string& type, const std::vector<fs::path>& folders) {
  return error_of([&] {
    simulate(Scene::parse("world = { duration = 1, steps = 1 }", {{"contact.type=" + type}, folders}));
  });
}

PluginInfo listed(const std::string& name, const std::vector<fs::path>& folders = {}) {
  const std::vector<PluginInfo> plugins = list_plugins(folders).plugins;
  const auto found = std::find_if(plugins.begin(), plugins.end(), [&](auto& plugin) { return plugin.name == name; });
  REQUIRE(found != plugins.end());
  return *found;
}

TEST_CASE("a missing plugin or folder gets a clear error") {
  CHECK(contains(error_with("lpc", {}), "no contact plugin named 'lpc'; did you mean 'lcp'?"));
  CHECK(contains(error_with("lcp", {"no/such/folder"}), "no/such/folder: this plugin folder does not exist"));
  CHECK_THROWS_AS(list_plugins({"no/such/folder"}), PluginError);
}

TEST_CASE("a file that is no plugin gets a clear error") {
  const Scratch scratch;
  scratch.write("contact_text.so", "just words");
  scratch.write("contact_half.so", contents_of(build_file("lib/saltus/contact_lcp.so")).substr(0, 5000));
  CHECK(contains(error_with("text", {scratch.path()}), "contact_text.so: this is not a saltus plugin"));
  CHECK(contains(error_with("half", {scratch.path()}), "cut short"));
  CHECK(error_with("lcp", {scratch.path()}).empty());
  CHECK(list_plugins({scratch.path()}).warnings.size() == 2);
  CHECK(contains(error_with("faulty", {build_file("tests/faulty/no_descriptor")}), "not a saltus plugin"));
}

TEST_CASE("a plugin for another ABI gets a clear error") {
  CHECK(contains(error_with("faulty", {build_file("tests/faulty/other_version")}), "ABI version 9999"));
  CHECK(contains(error_with("faulty", {build_file("tests/faulty/other_alignment")}), "another ABI"));
  CHECK(contains(error_with("faulty", {build_file("tests/faulty/missing_symbol")}), "from_a_later_saltus"));
}

TEST_CASE("a given folder comes first, and a file in it may have any name") {
  const Scratch scratch;
  const fs::path copy = scratch.write("libmine.so", contents_of(build_file("lib/saltus/contact_lcp.so")));
  CHECK(listed("lcp", {scratch.path()}).file == copy);
  setenv("SALTUS_PLUGIN_PATH", ("::" + scratch.path().string()).c_str(), 1);
  CHECK(listed("lcp").file == copy);
  unsetenv("SALTUS_PLUGIN_PATH");
  CHECK(listed("lcp").file.filename() == "contact_lcp.so");
}

TEST_CASE("a scene's folder is never searched") {
  const Scratch scratch;
  scratch.write("contact_lcp.so", "would be refused if it were opened");
  const fs::path scene = scratch.write("scene.toml", "world = { duration = 1, steps = 1 }\ncontact.type = 'lcp'");
  CHECK(run_saltus({"run", scene.string()}, scratch.path()).status == 0);
}

TEST_CASE("the list tells what each plugin declares") {
  CHECK(listed("lcp").has_impulse_law);
  CHECK_FALSE(listed("compliant").has_impulse_law);
  const std::vector<PluginSetting> settings = listed("rigid").settings;
  const auto mass = std::find_if(settings.begin(), settings.end(), [](auto& setting) { return setting.key == "mass"; });
  REQUIRE(mass != settings.end());
  CHECK(mass->initial == "1");
  CHECK(mass->unit == "kg");
  CHECK(mass->differentiable);
  CHECK_FALSE(mass->range.contains(0));
}

}  // namespace
}  // namespace saltus::test
