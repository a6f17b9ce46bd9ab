// Which checks each kind of plugin gets.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <saltus/plugin/files.hpp>
#include <saltus/plugins.hpp>
#include <saltus/sdk/conformance.hpp>
#include <sstream>

#include "conformance_checks.hpp"

namespace saltus {
namespace {

using namespace conformance;

/// Whether the scene or an override has it in quotes, or as a bare `type`. A [body.NAME] has no need to.
bool names_plugin(const ConformanceOptions& options, const std::string& name) {
  const std::vector<std::string> uses{'"' + name + '"', '\'' + name + '\'', ".type=" + name,
                                      name == "rigid" ? "body" : "\n"};
  std::istringstream lines(fmt::format("{}\n{}", read_text(options.scene), fmt::join(options.load.overrides, "\n")));
  for (std::string line; std::getline(lines, line);) {
    if (std::ranges::any_of(uses, [&](const std::string& use) { return line.find(use) < line.find('#'); })) return true;
  }
  return false;
}

PluginInfo find_plugin(const std::string& kind, const std::string& name, const LoadOptions& load) {
  if (kind != "contact" && kind != "integrator" && kind != "loss" && kind != "model") {
    throw InputError("the kind of a plugin is contact, integrator, loss or model, as in: saltus check contact lcp");
  }
  const PluginList list = list_plugins(load.plugin_paths);
  std::vector<std::string> others;
  for (const PluginInfo& plugin : list.plugins) {
    if (plugin.kind != kind) continue;
    if (plugin.name == name) return plugin;
    others.push_back(plugin.name);
  }
  std::string message = fmt::format("there is no {} plugin named '{}', only {}. Give its folder with --plugin-path",
                                    kind, name, fmt::join(others, ", "));
  for (const std::string& warning : list.warnings) message += "\n  " + warning;
  throw PluginError(message);
}

class Kit {
 public:
  Conformance result;

  void use_own_scenes(const PluginInfo& plugin, std::string setting, LoadOptions load,
                      std::vector<std::string> choice) {
    setting_ = std::move(setting);
    load.overrides.insert(load.overrides.begin(), choice.begin(), choice.end());
    const Bench bench(std::move(load));
    // Across a stiff force the gradient under toi is that of the motion, and differences of the stepping are not.
    const bool is_located_force = plugin.has_force_law && setting_ != "alone";
    run_general(derivative_scenes(bench), Measure::final_state, tied_paths(), !is_located_force);
    run("momentum", [&] { return check_momentum(bench); });
    run("energy", [&] {
      // The SDK trims an impulse law's rebound where it would add energy, which hides the law's own fault.
      const Finding rebound = plugin.has_impulse_law ? check_rebound(bench) : Finding{true};
      return rebound.passed ? check_energy(energy_scenes(bench)) : rebound;
    });
    run("rest", [&] { return check_rest(bench); });
    run("friction", [&] { return check_friction(bench); });
    if (plugin.kind == "integrator") {
      run("convergence", [&] { return check_convergence(bench); });
    } else {
      run("pulling", [&] { return check_pulling(bench, plugin.pulls); });
      run("frame", [&] { return check_frame(bench); });
      run("scale", [&] { return check_scale(bench); });
    }
    run("audit", [&] { return check_audit(audit_scene(bench), {"ball.position"}); });
  }

  void use_scene(const PluginInfo& plugin, const Scene& scene) {
    setting_ = "in the scene";
    run_general({scene}, plugin.kind == "loss" ? Measure::loss : Measure::final_state, {}, !plugin.has_force_law);
    const std::vector<Quantity> quantities = scene.quantities();
    const auto drives = [](const Quantity& q) { return q.role == Quantity::Role::signal && q.given; };
    if (plugin.kind != "loss" && std::ranges::none_of(quantities, drives)) {
      run("energy", [&] { return check_energy({scene}); });
    }
    const auto is_state = [](const Quantity& q) { return q.role == Quantity::Role::state; };
    if (const auto state = std::ranges::find_if(quantities, is_state); state != quantities.end()) {
      run("audit", [&] {
        if (simulate(scene).loss == 0.0) return Finding{true, "the scene has no loss to audit"};
        return check_audit(scene, {state->path});
      });
    }
  }

 private:
  void run_general(const std::vector<Scene>& scenes, Measure measure, const std::vector<std::string>& skipped = {},
                   bool by_differences = true) {
    if (by_differences) run("derivatives", [&] { return check_derivatives(scenes, measure, skipped); });
    run("modes", [&] { return check_modes(scenes, measure); });
    run("determinism", [&] { return check_determinism(scenes); });
  }

  void run(const char* name, const std::function<Finding()>& check) {
    Finding finding;
    try {
      finding = check();
    } catch (const JobError& error) {
      finding = {false, error.what()};
    }
    result.checks.push_back({name, setting_, finding.passed, finding.text});
  }

  std::string setting_;
};

}  // namespace

Conformance check_plugin(const std::string& kind, const std::string& name, const ConformanceOptions& options) {
  const PluginInfo plugin = find_plugin(kind, name, options.load);
  const bool has_own_scenes = kind == "contact" || kind == "integrator";
  Kit kit;
  if (!options.scene.empty()) {
    const Scene scene = Scene::load(options.scene, options.load);
    if (!has_own_scenes && !names_plugin(options, name)) {
      throw InputError(fmt::format("{}: this scene does not use the {} '{}'", options.scene.string(), kind, name));
    }
    kit.use_scene(plugin, scene);
  } else if (!has_own_scenes) {
    throw InputError(fmt::format("only a scene can say how to set up the {} '{}'; give one with --scene", kind, name));
  }
  if (has_own_scenes) kit.use_own_scenes(plugin, "alone", options.load, {fmt::format("{}.type=\"{}\"", kind, name)});
  if (plugin.has_impulse_law || plugin.has_force_law) {
    kit.use_own_scenes(plugin, "under toi", options.load,
                       {"contact.type=toi", fmt::format("contact.toi.law=\"{}\"", name)});
  }
  return kit.result;
}

}  // namespace saltus
