#include <fmt/format.h>
#include <fmt/ranges.h>

#include <saltus/reach.hpp>

#include "command.hpp"
#include "formats/document/document.hpp"

namespace saltus::cli {
namespace {

Values read_targets(const std::vector<std::string>& assignments) {
  Values targets;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('='), first = assignment.find_first_not_of(' ');
    if (equals == std::string::npos || first >= equals)
      throw InputError(fmt::format("--to {}: write PATH=VALUE, as in 'arm.hand.position=[0.4, 0, 0.3]'", assignment));
    const std::string path = assignment.substr(first, assignment.find_last_not_of(' ', equals - 1) + 1 - first);
    Node value = parse_value(assignment.substr(equals + 1), {});
    value.path = path;
    value.origin = "--to";
    if (value.kind == Node::Kind::text) value.fail("must be a number, or a list such as [0.4, 0, 0.3]");
    targets[path] = value.as_array();
  }
  return targets;
}

class Reach final : public Command {
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.add("--to", &targets_, "PATH=VALUE, such as 'arm.hand.position=[0.4, 0, 0.3]'; may be repeated");
    arguments.require("--to");
    arguments.add("--wrt", &variables_,
                  "A position to change; may be repeated (default: the joints of the targets' models)");
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    session.reserve({"scene.toml", "paths.svg", "trajectory.csv"});
    const Values targets = read_targets(targets_);
    const Reached found = session.timed([&] { return reach(scene, targets, {variables_, session.arguments().seed}); });
    session.warn(found.warnings);
    session.json()["reached"] = found.reached;
    session.json()["variables"] = found.variables;
    session.json()["error"] = found.error;
    session.json()["at_limit"] = found.at_limit;

    Rows errors;
    for (const auto& [path, error] : found.error) errors.push_back({path, brief(targets.at(path)), brief(error)});
    const std::vector<std::string> header{"target", "value", "error (m or rad)"};
    session.table(header, errors);
    // In full, to be copied into a scene.
    for (const auto& [path, value] : found.variables) {
      const std::string numbers = fmt::format("{:.9g}", fmt::join(value.data, ", "));
      session.field(path, value.shape.empty() ? numbers : '[' + numbers + ']');
    }
    if (!found.at_limit.empty()) session.field("at a limit", fmt::format("{}", fmt::join(found.at_limit, ", ")));
    for (const auto& [path, error] : found.error) {
      if (found.reached || error[0] <= 1e-6) continue;
      session.warn(
          fmt::format("{} is out of reach: the nearest pose that was found misses it by {:.3g}", path, error[0]));
    }
    session.draw([&](Report& report) {
      report.add_scene(found.scene);
      report.add_table("Targets", header, errors);
      report.add_motion(scene, found.scene);
    });
    return found.reached ? 0 : 1;
  }

  std::vector<std::string> targets_, variables_;
};

const Registration<Reach> registration("reach", "Find the joint positions that put a link or a point at a pose");

}  // namespace
}  // namespace saltus::cli
