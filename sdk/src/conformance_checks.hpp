// The kit's checks. Each throws what the rollouts throw.
#pragma once

#include <saltus/simulate.hpp>

namespace saltus::conformance {

struct Finding {
  bool passed = false;
  std::string text;
};

/// What the derivative checks differentiate.
enum class Measure { loss, final_state };

// On any scene. The first two go through every path that can be differentiated.
Finding check_derivatives(const std::vector<Scene>& scenes, Measure measure, const std::vector<std::string>& skipped);
Finding check_modes(const std::vector<Scene>& scenes, Measure measure);
Finding check_determinism(const std::vector<Scene>& scenes);
Finding check_energy(const std::vector<Scene>& scenes);
Finding check_audit(const Scene& scene, const std::vector<std::string>& wrt);

// On the kit's own scenes, which `load` makes use the plugin.
std::vector<Scene> derivative_scenes(const LoadOptions& load);
/// One of those has a box that just touches. The least change of these paths decides which of its corners do.
std::vector<std::string> tied_paths();
std::vector<Scene> energy_scenes(const LoadOptions& load);
Scene audit_scene(const LoadOptions& load);
Finding check_momentum(const LoadOptions& load);
Finding check_rebound(const LoadOptions& load);
Finding check_rest(const LoadOptions& load);
Finding check_friction(const LoadOptions& load);
Finding check_convergence(const LoadOptions& load);

}  // namespace saltus::conformance
