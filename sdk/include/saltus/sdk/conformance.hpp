// The conformance kit: what `saltus check` does. docs/plugins.md lists the checks and their tolerances.
#pragma once

#include <algorithm>
#include <saltus/scene.hpp>

namespace saltus {

struct ConformanceCheck {
  std::string name;     ///< derivatives, modes, determinism, momentum, energy, rest, friction, convergence or audit.
  std::string setting;  ///< How the plugin was used: "alone", "under toi" or "in the scene".
  bool passed = false;
  std::string finding;  ///< What was measured, and after a failure where to look.
};

struct Conformance {
  std::vector<ConformanceCheck> checks;

  bool passed() const { return std::ranges::all_of(checks, &ConformanceCheck::passed); }
};

struct ConformanceOptions {
  LoadOptions load;  ///< Where the plugin is, and settings for every scene.
  /// A scene that uses the plugin. The kit has its own for a contact model or an integrator, and checks this one
  /// too. A model or a loss needs one.
  std::filesystem::path scene;
};

/// Throws InputError if the plugin or the scene cannot be loaded. A rollout that fails is a check that fails.
SALTUS_API Conformance check_plugin(const std::string& kind, const std::string& name,
                                    const ConformanceOptions& options = {});

}  // namespace saltus
