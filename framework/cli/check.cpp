#include <saltus/sdk/conformance.hpp>

#include "command.hpp"

namespace saltus::cli {
namespace {

class Check : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("KIND", &kind_, "contact, integrator, loss or model");
    arguments.add("NAME", &name_, "the plugin's name");
    arguments.add("--scene", &scene_, "a scene that uses it; a model or a loss needs one");
    arguments.add("--set", &overrides_, "PATH=TOML_VALUE, in every scene of the kit");
  }

  int run(Session& session) override {
    const ConformanceOptions options{{overrides_, session.arguments().load.plugin_paths}, scene_};
    const Conformance found = session.timed([&] { return check_plugin(kind_, name_, options); });
    session.json()["passed"] = found.passed();
    Rows rows;
    for (const auto& [name, setting, passed, finding] : found.checks) {
      session.json()["checks"].push_back(
          Json{{"name", name}, {"setting", setting}, {"passed", passed}, {"finding", finding}});
      rows.push_back({setting, name, passed ? "ok" : "FAILED", finding});
    }
    session.table({"used", "check", "result", "finding"}, rows);
    const auto passes = std::ranges::count_if(found.checks, &ConformanceCheck::passed);
    session.paragraph(std::to_string(passes) + " of " + std::to_string(found.checks.size()) + " checks passed.");
    return found.passed() ? 0 : 1;
  }

  std::string kind_, name_, scene_;
  std::vector<std::string> overrides_;
};

const Registration<Check> registration("check", "Run the conformance kit on a plugin");

}  // namespace
}  // namespace saltus::cli
